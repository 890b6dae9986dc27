//! An extension's `#[connect]`, which tries its settings without an instance.

use std::sync::Arc;

use helve::__private::SettingsSpec;
use helve::Connection;

use super::AgentCore;
use super::declared::Declared;
use super::errors::LoadError;
use super::instance::Instance;
use super::phase::Phase;
use super::settings::ExtensionSettings;
use crate::redact::{Redact, Redactor};
use crate::{Error, ErrorKind};

/// Unloads an instance even if nobody waits for `#[connect]` to end.
pub(super) struct Unloading(pub(super) Arc<Instance>);

impl Drop for Unloading {
    fn drop(&mut self) {
        self.0.unload();
    }
}

impl AgentCore {
    /// Runs an extension's `#[connect]` on its settings as they are on disk now.
    pub async fn connect(self: &Arc<Self>, extension: &str) -> Result<Connection, Error> {
        if self.phase() >= Phase::Closing {
            return Err(LoadError::Closed.into());
        }
        let declared = self.find(extension)?;
        let spec = settings_to_connect(&declared)?;
        self.check_trust().await?;
        let (files, name) = (self.settings(), declared.name.clone());
        let read = move |agent: &Self| files.resolve(&name, &spec, &agent.options, &agent.linked)?.decoded;
        let settings = self.with_files(read).await.map_err(LoadError::Settings)?;
        Ok(self.connect_on(&declared, settings).await)
    }

    pub(super) async fn connect_on(self: &Arc<Self>, declared: &Declared, settings: ExtensionSettings) -> Connection {
        let policy = self.settings().policy(&declared.name, &self.linked);
        let instance = Unloading(Instance::new(self, declared, &policy, settings.config.clone()));
        let found = match (declared.connect(), &declared.dropped_in) {
            (Some(connect), _) => instance.0.construct(connect, settings, self.limits.hook_time).await,
            (None, Some(it)) => {
                it.connect(self, instance.0.context_of(settings)).await.map_err(helve::Error::into_inner)
            }
            (None, None) => unreachable!("it has something to connect to"),
        };
        let found: Connection = found.unwrap_or_else(|error| Connection::failed(error.to_string()));
        self.linked.redactor.redact(found).into_inner()
    }
}

/// The types of the settings that it connects with. Fails if it can't connect at all.
pub(super) fn settings_to_connect(declared: &Declared) -> Result<SettingsSpec, Error> {
    let name = &declared.name;
    if let Some(fault) = declared.why_no_program() {
        return Err(ErrorKind::Configuration.because(format!("`{name}` is inactive: {fault}")));
    }
    let spec = declared.connect().map(|connect| connect.settings).or(declared.settings);
    let nothing = || ErrorKind::Usage.because(format!("`{name}` has nothing to connect to"));
    spec.filter(|_| declared.has_connect()).ok_or_else(nothing)
}

impl Redact for Connection {
    fn redact(&mut self, redactor: &Redactor) {
        let message = redactor.text(self.message()).into_owned();
        let mut clean = if self.is_ok() { Self::ok(message) } else { Self::failed(message) };
        for item in self.items() {
            clean = clean.with_item(item.kind(), redactor.text(item.id()), redactor.text(item.label()));
        }
        *self = clean;
    }
}
