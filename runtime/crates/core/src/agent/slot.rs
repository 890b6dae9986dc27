//! One extension's place in an agent.

use std::sync::Arc;

use serde_json::Value;

use super::declared::Declared;
use super::errors::Inactive;
use super::loaded::Loaded;
use super::settings::Policy;
use crate::redact::Redacted;

#[derive(Clone)]
pub struct Slot {
    pub declared: Arc<Declared>,
    pub policy: Policy,
    pub standing: Standing,
    /// The settings as last read, after layering.
    pub config: Value,
    pub secrets: Value,
    pub warnings: Vec<String>,
    /// Why the settings on disk aren't those in use.
    pub refused: Option<Redacted<String>>,
}

/// An extension's instance, or why there is none.
#[derive(Clone)]
pub enum Standing {
    Active(Arc<Loaded>),
    Inactive(Inactive),
}

impl Slot {
    /// A slot whose settings have yet to be read.
    pub(super) fn vacant(declared: Arc<Declared>, policy: Policy) -> Self {
        let standing = Standing::Inactive(Inactive::SwitchedOff);
        let (config, secrets) = (Value::Null, Value::Null);
        Self { declared, policy, standing, config, secrets, warnings: Vec::new(), refused: None }
    }

    pub fn is_enabled(&self) -> bool {
        self.declared.built_in || self.policy.enabled == Some(true)
    }

    pub fn loaded(&self) -> Option<&Arc<Loaded>> {
        match &self.standing {
            Standing::Active(loaded) => Some(loaded),
            Standing::Inactive(_) => None,
        }
    }

    /// Why it has no instance, if it has none.
    pub fn inactive(&self) -> Option<&Inactive> {
        match &self.standing {
            Standing::Active(_) => None,
            Standing::Inactive(why) => Some(why),
        }
    }

    /// The notice that it runs on other settings than those on disk, if it does.
    pub(super) fn refusal(&self) -> Option<String> {
        let why: &str = self.refused.as_ref()?;
        let kept = if self.declared.dropped_in.is_some() { "runs as it was" } else { "keeps its earlier settings" };
        Some(format!("`{}` {kept}: {why}", self.declared.name))
    }

    pub(super) fn has_secret(&self, key: &str) -> bool {
        !self.secrets[key].is_null()
    }
}
