//! What all of a server's connections share.

use std::sync::Arc;

use helve_core::{Error, ErrorKind, ids};
use parking_lot::RwLock;
use rmcp::model::{
    Implementation, PromptListChangedNotification, RequestStateCodec, ResourceListChangedNotification,
    ServerNotification, ToolListChangedNotification,
};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::agent::ServedAgent;
use crate::offer::Offer;
use crate::selection::Selection;

/// What a server is, apart from its agent and its transport.
#[derive(Clone, Default)]
pub struct Description {
    /// The name that clients are told.
    pub name: String,
    /// The version that clients are told.
    pub version: String,
    /// What is served beyond the extensions' tools.
    pub selection: Selection,
    /// The key that seals requests for approval. Without it the process makes up its own.
    pub sealing_key: Option<String>,
}

pub(crate) struct ServerState {
    pub(crate) agent: ServedAgent,
    pub(crate) implementation: Implementation,
    pub(crate) selection: Selection,
    pub(crate) seal: RequestStateCodec,
    /// Only for clients that share the server. The stdio transport holds back its own requests.
    pub(crate) calls: Option<Semaphore>,
    offer: RwLock<Arc<Offer>>,
    /// Ends what could wait for ever (subscriptions, questions) and leaves calls to finish.
    pub(crate) closing: CancellationToken,
}

impl ServerState {
    pub(crate) async fn new(agent: ServedAgent, description: Description) -> Result<Self, Error> {
        let Description { name, version, selection, sealing_key } = description;
        if let Some(key) = &sealing_key {
            agent.redactor().add(key);
        }
        let seal = RequestStateCodec::try_new(sealing_key.unwrap_or_else(|| ids::random_id(32))).map_err(|_| {
            ErrorKind::Configuration.because("the sealing key needs at least 32 bytes; try `openssl rand -hex 32`")
        })?;
        if selection.may_include_imported() {
            agent.connect_servers().await;
        }
        let offer = Offer::of(&agent, &selection);
        selection.check(&offer.callable).map_err(|error| ErrorKind::Usage.caused_by(error))?;
        Ok(Self {
            agent,
            implementation: Implementation::new(name, version),
            selection,
            seal,
            calls: None,
            offer: RwLock::new(Arc::new(offer)),
            closing: CancellationToken::new(),
        })
    }

    /// For clients that reach the server over a network: they aren't its owner, and share one limit on calls.
    #[cfg(feature = "http")]
    pub(crate) fn for_remote_clients(self) -> Self {
        let agent = self.agent.for_remote_clients();
        let calls = Semaphore::new(agent.limits().calls_in_flight.min(Semaphore::MAX_PERMITS));
        let offer = RwLock::new(Arc::new(Offer::of(&agent, &self.selection)));
        Self { agent, calls: Some(calls), offer, ..self }
    }

    pub(crate) fn offer(&self) -> Arc<Offer> {
        let known = self.offer.read().clone();
        if known.generation == self.agent.generation() {
            return known;
        }
        let fresh = Arc::new(Offer::of(&self.agent, &self.selection));
        *self.offer.write() = fresh.clone();
        fresh
    }

    #[cfg(feature = "http")]
    pub(crate) fn is_full(&self) -> bool {
        self.calls.as_ref().is_some_and(|calls| calls.available_permits() == 0)
    }

    pub(crate) fn busy_message(&self) -> String {
        let most = self.agent.limits().calls_in_flight;
        format!("the server is busy with {most} calls; `limits.calls_in_flight` in agent.json sets that limit")
    }

    /// Waits until the catalogs change, and gives the news of each list that differs for it.
    pub(crate) async fn next_changes(&self, known: &mut Arc<Offer>) -> Vec<ServerNotification> {
        self.agent.changed(known.generation).await;
        let old = std::mem::replace(known, self.offer());
        let mut changes = Vec::new();
        if old.tools() != known.tools() {
            changes.push(ToolListChangedNotification::default().into());
        }
        if old.prompts != known.prompts {
            changes.push(PromptListChangedNotification::default().into());
        }
        if old.resources != known.resources {
            changes.push(ResourceListChangedNotification::default().into());
        }
        changes
    }
}
