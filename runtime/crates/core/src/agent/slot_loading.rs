//! Loading one extension: reading its settings, and keeping or replacing its instance.

use std::sync::Arc;

use super::AgentCore;
use super::declared::Declared;
use super::errors::{AgentFileError, CreateError, Inactive};
use super::loaded::Loaded;
use super::settings::{AgentFiles, ExtensionSettings};
use super::slot::{Slot, Standing};
use crate::guard;

/// What a reload asks of one extension.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Demand {
    /// It stays as it is, unless what it requires has come or gone.
    Nothing,
    /// It is re-created if its settings have changed.
    Follow,
    Recreate,
}

/// The loading of one extension.
pub(super) struct SlotLoading<'a> {
    pub(super) agent: &'a Arc<AgentCore>,
    pub(super) declared: &'a Arc<Declared>,
    pub(super) files: &'a Arc<AgentFiles>,
    /// The slots that this load has filled so far.
    pub(super) earlier: &'a [Slot],
    /// Its own slot before this load.
    pub(super) before: Option<&'a Slot>,
    pub(super) demand: Demand,
}

impl SlotLoading<'_> {
    /// The slot as it was, if this load is no concern of its.
    pub(super) fn untouched(&self) -> Option<Slot> {
        let before = self.before.filter(|_| self.demand == Demand::Nothing)?;
        // An extension that waits for a capability is looked at again whenever any other is.
        let waits = !self.declared.requires.is_empty() && before.loaded().is_some() == self.lacking().is_some();
        (!waits).then(|| before.clone())
    }

    pub(super) async fn load(&self) -> Slot {
        let mut slot = Slot::vacant(self.declared.clone(), self.files.policy(&self.declared.name, &self.agent.linked));
        // Read even for one that is switched off, so that its secrets are known and its form can be shown.
        let settings = self.read_settings(&mut slot).await;
        if !slot.is_enabled() {
            return slot;
        }
        if let Some(capability) = self.lacking() {
            return Slot { standing: Standing::Inactive(Inactive::Lacks { capability }), ..slot };
        }
        let loaded = match settings {
            _ if let Some(fault) = self.declared.why_no_program() => Err(CreateError::Create(fault.into())),
            Ok(settings) => self.instance_for(&slot, settings).await,
            Err(error) => Err(CreateError::Settings(error)),
        };
        match loaded {
            Ok(loaded) => {
                if self.before.is_some_and(|before| before.config != slot.config || before.secrets != slot.secrets) {
                    guard::span(&self.declared.name).in_scope(|| tracing::info!("its settings were reloaded"));
                }
                Slot { standing: Standing::Active(loaded), ..slot }
            }
            Err(error) => self.after_failure(slot, &error),
        }
    }

    /// A capability that it requires, and that no active extension provides.
    fn lacking(&self) -> Option<&'static str> {
        let active = || self.earlier.iter().filter(|slot| slot.loaded().is_some());
        let is_provided = |capability: &&str| active().any(|slot| slot.declared.provides.contains(capability));
        self.declared.requires.iter().copied().find(|capability| !is_provided(capability))
    }

    /// Notes in the slot what the files say, whether or not that is valid.
    async fn read_settings(&self, slot: &mut Slot) -> Result<ExtensionSettings, AgentFileError> {
        let Some(spec) = self.declared.settings else { return Ok(ExtensionSettings::none()) };
        let (files, name) = (self.files.clone(), self.declared.name.clone());
        let resolve = move |agent: &AgentCore| files.resolve(&name, &spec, &agent.options, &agent.linked);
        let resolved = self.agent.with_files(resolve).await?;
        (slot.config, slot.secrets, slot.warnings) = (resolved.config, resolved.secrets, resolved.warnings);
        resolved.decoded
    }

    /// The instance that runs, if its settings allow that, or else a new one.
    async fn instance_for(&self, slot: &Slot, settings: ExtensionSettings) -> Result<Arc<Loaded>, CreateError> {
        if let Some(before) = self.before
            && let Some(running) = before.loaded()
        {
            if Arc::ptr_eq(&before.declared, self.declared)
                && before.policy == slot.policy
                && before.secrets == slot.secrets
            {
                let stays = if before.config == slot.config {
                    self.demand != Demand::Recreate
                } else {
                    running.instance.offer_config(&settings.config)
                };
                if stays {
                    return Ok(running.clone());
                }
            }
            if self.agent.linked.given(self.declared).is_some() {
                return running.contributed_anew(self.agent).await.map(Arc::new);
            }
        }
        Loaded::create(self.agent, self.declared, &slot.policy, settings).await.map(Arc::new)
    }

    /// An instance that runs is kept, unless the extension now says that it isn't set up.
    fn after_failure(&self, slot: Slot, error: &CreateError) -> Slot {
        let why = self.agent.linked.redactor.redact(error.to_string());
        match (error, self.before.filter(|before| before.loaded().is_some())) {
            (CreateError::NotSetUp(_), _) => Slot { standing: Standing::Inactive(Inactive::NotSetUp(why)), ..slot },
            (_, Some(running)) => Slot { policy: slot.policy, refused: Some(why), ..running.clone() },
            (_, None) => Slot { standing: Standing::Inactive(Inactive::Failed(why)), ..slot },
        }
    }
}
