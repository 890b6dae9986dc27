//! The agent behind a server, as the server's clients reach it.

use std::sync::Arc;

use helve_core::agent::{AgentCore, ExtensionInfo, Linked, LinkedOnly, Options, View};
use helve_core::pipeline::{Approver, Caller};
use helve_core::redact::Redactor;
use helve_core::store::{FileStore, MemoryStore, Store};
use helve_core::{Error, Limits};
use tokio::sync::broadcast;

use crate::client::Client;

#[derive(Clone)]
pub(crate) struct ServedAgent {
    /// The owner, with the program's own approver.
    caller: Arc<Caller>,
}

impl ServedAgent {
    pub(crate) fn of_owner(caller: Arc<Caller>) -> Self {
        Self { caller }
    }

    /// An agent of the linked extensions alone. None of them runs until it is [loaded](Self::load).
    pub(crate) async fn new(
        linked: Arc<Linked>,
        mut options: Options,
        approver: Option<Arc<dyn Approver>>,
    ) -> Result<Self, Error> {
        options.settle(&linked, &LinkedOnly)?;
        let store: Arc<dyn Store> = match &options.folder {
            Some(folder) => Arc::new(FileStore::new(folder)),
            None => Arc::new(MemoryStore::default()),
        };
        let core = AgentCore::new(linked, options, store, Arc::new(LinkedOnly)).await?;
        Ok(Self::of_owner(Arc::new(Caller::owner(core).with_approver(approver))))
    }

    /// Creates the extensions, and logs what is amiss.
    pub(crate) async fn load(&self) -> Result<(), Error> {
        let core = self.core();
        core.reload(None).await?;
        // The agent has logged the faults of its catalogs itself.
        let view = core.view();
        for warning in core.warnings().iter().filter(|warning| !view.faults.contains(warning)) {
            tracing::warn!("{warning}");
        }
        for extension in core.extensions() {
            if let Some(reason) = extension.reason().filter(|_| extension.is_enabled()) {
                tracing::warn!("extension `{}` is inactive: {}", extension.name(), self.redactor().text(reason));
            }
        }
        Ok(())
    }

    /// Runs the extensions' `#[stop]`s, also the host-wide ones, as a server has only this agent.
    pub(crate) async fn close(&self) {
        self.core().close().await;
        self.core().linked.stop(self.limits().hook_time).await;
    }

    pub(crate) fn caller_for(&self, client: &Client) -> Caller {
        let owner = Caller::clone(&self.caller);
        match client {
            Client::Owner => owner,
            Client::Other(identity) => owner.of_request(identity.clone()),
        }
    }

    fn core(&self) -> &Arc<AgentCore> {
        self.caller.agent()
    }

    /// Who is asked when the client can't be.
    pub(crate) fn approver(&self) -> Option<&Arc<dyn Approver>> {
        self.caller.approver()
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.core().limits
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.core().linked.redactor
    }

    pub(crate) fn generation(&self) -> u64 {
        self.core().generation()
    }

    pub(crate) async fn changed(&self, seen: u64) {
        self.core().changed(seen).await;
    }

    pub(crate) async fn connect_servers(&self) {
        self.core().connect_servers().await;
    }

    pub(crate) fn view(&self) -> Arc<View> {
        self.core().view()
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.core().store
    }

    pub(crate) fn resource_changes(&self) -> broadcast::Receiver<Arc<str>> {
        self.core().resource_changes.subscribe()
    }

    pub(crate) fn extensions(&self) -> Vec<ExtensionInfo> {
        self.core().extensions()
    }

    pub(crate) fn prompt_sections(&self) -> Vec<String> {
        self.core().prompt_sections().into_iter().map(|(_, section)| section).collect()
    }

    pub(crate) fn manual(&self, extension: &str) -> Option<&'static str> {
        self.core().find(extension).ok()?.manual_file("README.md")
    }
}
