//! What an operator can learn of an agent's extensions.

use serde::Serialize;

use super::AgentCore;
use super::errors::Inactive;
use crate::redact::Redact;

/// One extension's state in an agent.
#[derive(Clone, Debug, Serialize)]
pub struct ExtensionInfo {
    name: String,
    active: bool,
    reason: Option<String>,
    enabled: bool,
    /// What `capabilities.json` says, whether or not the extension is set up.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_switched_on: bool,
    description: &'static str,
    package: &'static str,
    provides: &'static [&'static str],
    requires: &'static [&'static str],
}

impl ExtensionInfo {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The doc comment of its type.
    pub fn description(&self) -> &str {
        self.description
    }

    /// Whether it has an instance.
    pub fn is_active(&self) -> bool {
        self.active
    }

    /// Whether it is switched on and [set up](helve::Context::not_set_up). It can be, and still be inactive.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Why it is inactive, if it is.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }
}

/// An extension's settings as a form shows them.
#[derive(Default)]
pub struct SettingsView {
    pub config: serde_json::Value,
    pub locked: Vec<String>,
    pub secrets_set: Vec<String>,
}

impl AgentCore {
    /// Its extensions, in load order.
    pub fn extensions(&self) -> Vec<ExtensionInfo> {
        let composition = self.composition.lock();
        let infos = composition.slots.iter().filter(|slot| !slot.declared.built_in).map(|slot| ExtensionInfo {
            name: slot.declared.name.to_string(),
            active: slot.loaded().is_some(),
            reason: slot.inactive().map(Inactive::to_string),
            enabled: slot.is_enabled() && !matches!(slot.inactive(), Some(Inactive::NotSetUp(_))),
            is_switched_on: slot.is_enabled(),
            description: slot.declared.description,
            package: slot.declared.package,
            provides: slot.declared.provides,
            requires: slot.declared.requires,
        });
        infos.collect()
    }

    /// What is amiss without stopping anything: unknown keys, skipped plugins, undone transforms.
    pub fn warnings(&self) -> Vec<String> {
        let view = self.view();
        let mut warnings = view.settings.warnings.clone();
        for slot in self.composition.lock().slots.iter().filter(|slot| slot.is_enabled()) {
            warnings.extend_from_slice(&slot.warnings);
            warnings.extend(slot.refusal());
        }
        warnings.extend_from_slice(&view.faults);
        self.linked.redactor.redact(warnings).into_inner()
    }

    /// Those of the [`warnings`](Self::warnings) that say why an MCP server is left out.
    pub fn skipped_servers(&self) -> Vec<String> {
        let skipped = self.composition.lock().discovered.skipped_servers.clone();
        self.linked.redactor.redact(skipped).into_inner()
    }

    /// Each extension's name, and its section of the system prompt.
    pub fn prompt_sections(&self) -> Vec<(String, String)> {
        let mut sections = self.view().prompt_sections();
        for (_extension, text) in &mut sections {
            text.redact(&self.linked.redactor);
        }
        sections
    }

    pub fn settings_view(&self, extension: &str) -> SettingsView {
        let composition = self.composition.lock();
        let Some(slot) = composition.slots.iter().find(|slot| &*slot.declared.name == extension) else {
            return SettingsView::default();
        };
        let config = self.linked.redactor.redact(slot.config.clone()).into_inner();
        let secrets_set = slot.secrets.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect();
        SettingsView { config, locked: slot.policy.locked.clone(), secrets_set }
    }
}
