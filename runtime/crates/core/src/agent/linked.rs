//! What all agents of one host share.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use helve::__private::{Contributed, Shared};

use super::declared::Declared;
use super::errors::{CreateError, LinkError, SourceLine, UnknownName};
use super::given::RunningInstances;
use super::start_stop::{self, Subject};
use crate::redact::Redactor;

#[derive(Default)]
pub struct Linked {
    /// The chosen extensions, in load order.
    pub declared: Vec<Arc<Declared>>,
    /// The names of those that are linked but weren't chosen.
    pub left_out: Vec<Arc<str>>,
    /// The instances that the host gives, for all agents to share.
    pub instances: HashMap<TypeId, Shared>,
    pub(super) running: RunningInstances,
    pub prefixes: HashMap<String, String>,
    pub excluded: HashMap<String, Vec<String>>,
    pub resources: HashMap<TypeId, Shared>,
    pub features: Vec<String>,
    pub contributed: Vec<Contributed>,
    pub env: HashMap<String, String>,
    pub version: Option<String>,
    pub redactor: Redactor,
    /// What the runtime keeps of models for all agents: connections, and what it has learned.
    pub models: OnceLock<Shared>,
    /// The extensions whose host-wide `#[start]` has run.
    started: tokio::sync::Mutex<Vec<Arc<Declared>>>,
}

impl Linked {
    /// Takes the chosen extensions: built-ins, then by name, with providers before those that need them.
    pub(super) fn choose(&mut self, mut waiting: Vec<Declared>) -> Result<(), LinkError> {
        waiting.sort_by(|a, b| (!a.built_in, &a.name).cmp(&(!b.built_in, &b.name)));
        if let Some([first, second]) = waiting.array_windows().find(|[a, b]| a.name == b.name) {
            let place = |declared: &Declared| SourceLine { file: declared.location.file, line: declared.location.line };
            return Err(LinkError::SameName { name: first.name.clone(), first: place(first), second: place(second) });
        }
        while !waiting.is_empty() {
            let is_ready = |next: &Declared| {
                let mut others = waiting.iter().filter(|other| other.name != next.name);
                !others.any(|other| other.provides.iter().any(|capability| next.requires.contains(capability)))
            };
            // In a cycle none is ready. The first then loads, and is inactive for what it lacks.
            let next = waiting.iter().position(is_ready).unwrap_or(0);
            self.declared.push(Arc::new(waiting.remove(next)));
        }
        Ok(())
    }

    /// An environment variable that is set and not blank.
    pub fn env(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.trim().is_empty())
    }

    pub fn find(&self, name: &str) -> Result<&Arc<Declared>, UnknownName> {
        self.declared.iter().find(|declared| &*declared.name == name).ok_or_else(|| {
            let public = self.declared.iter().filter(|declared| !declared.built_in);
            UnknownName::new("extension", name, public.map(|declared| &*declared.name))
        })
    }

    /// The instance that the host gives of this extension, if it gives one.
    pub(super) fn given(&self, declared: &Declared) -> Option<&Shared> {
        self.instances.get(&declared.spec?.id)
    }

    /// Runs an extension's host-wide `#[start]`s, unless they have succeeded before.
    pub(super) async fn start(&self, declared: &Arc<Declared>, limit: Duration) -> Result<(), CreateError> {
        let mut started = self.started.lock().await;
        if !started.iter().any(|other| other.name == declared.name) {
            start_stop::start(declared, Subject::Host, limit).await?;
            started.push(declared.clone());
        }
        Ok(())
    }

    /// Runs the host-wide `#[stop]`s, later extensions first.
    pub async fn stop(&self, limit: Duration) {
        for declared in self.started.lock().await.drain(..).rev() {
            start_stop::stop(&declared, Subject::Host, limit, &self.redactor).await;
        }
    }
}
