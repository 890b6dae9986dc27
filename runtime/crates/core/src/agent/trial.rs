//! Tries settings that aren't saved yet.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use helve::Connection;
use serde_json::Value;

use super::AgentCore;
use super::connect::{Unloading, settings_to_connect};
use super::declared::Declared;
use super::errors::LoadError;
use super::instance::Instance;
use super::loaded::construct;
use super::settings::ExtensionSettings;
use crate::settings::file_of;
use crate::{Error, ErrorKind};

/// Keys of an extension's two files, each with its new value. `None` removes it.
#[derive(Clone, Default)]
pub struct UnsavedSettings {
    pub config: Vec<(String, Option<Value>)>,
    pub secrets: Vec<(String, Option<Value>)>,
}

impl AgentCore {
    /// Fails if the extension would refuse these settings. The instance that it makes is never started.
    pub async fn try_settings(self: &Arc<Self>, extension: &str, unsaved: UnsavedSettings) -> Result<(), Error> {
        let declared = &*self.find(extension)?;
        let Some(spec) = declared.settings else { return Ok(()) };
        let settings = self.with_unsaved(declared, spec, unsaved).await?;
        let policy = self.settings().policy(extension, &self.linked);
        let has_no_program = declared.why_no_program().is_some();
        if policy.enabled != Some(true) || self.linked.given(declared).is_some() || has_no_program {
            return Ok(());
        }
        let instance = Unloading(Instance::new(self, declared, &policy, settings.config.clone()));
        let refusal = match &declared.dropped_in {
            Some(it) => it.try_out(self, instance.0.context_of(settings)).await.err().map(|why| why.to_string()),
            None => construct(self, declared, &instance.0, settings).await.err().map(|why| why.to_string()),
        };
        match refusal.filter(|_| !instance.0.is_not_set_up.load(Ordering::Acquire)) {
            Some(why) => Err(self.linked.redactor.redact(ErrorKind::Configuration.because(why)).into_inner()),
            None => Ok(()),
        }
    }

    /// Like [`connect`](Self::connect), with these in the place of what the files say.
    pub async fn connect_with(
        self: &Arc<Self>,
        extension: &str,
        unsaved: UnsavedSettings,
    ) -> Result<Connection, Error> {
        let declared = self.find(extension)?;
        let settings = self.with_unsaved(&declared, settings_to_connect(&declared)?, unsaved).await?;
        Ok(self.connect_on(&declared, settings).await)
    }

    async fn with_unsaved(
        self: &Arc<Self>,
        declared: &Declared,
        spec: helve::__private::SettingsSpec,
        unsaved: UnsavedSettings,
    ) -> Result<ExtensionSettings, Error> {
        if self.is_closed() {
            return Err(LoadError::Closed.into());
        }
        self.check_trust().await?;
        let (files, name) = (self.settings(), declared.name.clone());
        let read = move |agent: &Self| {
            let mut options = agent.options.clone();
            let kinds =
                [("config", &mut options.configs, unsaved.config), ("secrets", &mut options.secrets, unsaved.secrets)];
            for (kind, given, changes) in kinds {
                let saved = agent.options.document(&file_of(&name, kind), given.get(&*name), &agent.limits);
                let saved = saved.map_err(|error| ErrorKind::Configuration.caused_by(error))?;
                let mut values = saved.and_then(|file| file.value().as_object().cloned()).unwrap_or_default();
                for (key, value) in changes {
                    values.insert(key, value.unwrap_or_default());
                }
                given.insert(name.to_string(), values.into());
            }
            let settings = files.resolve(&name, &spec, &options, &agent.linked).and_then(|layered| layered.decoded);
            settings.map_err(|error| Error::from(LoadError::Settings(error)))
        };
        self.with_files(read).await
    }
}
