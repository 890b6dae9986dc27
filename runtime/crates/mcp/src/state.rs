//! What all of a server's connections share.

use std::sync::Arc;

use helve_core::{Error, ErrorKind, ids};
use parking_lot::RwLock;
use rmcp::model::{Icon, Implementation, RequestStateCodec};
use tokio_util::sync::CancellationToken;

use crate::agent::ServedAgent;
use crate::client::Client;
#[cfg(feature = "http")]
use crate::http::Access;
use crate::offer::{Offer, Offers};
use crate::selection::Selection;
use crate::spent::SpentTickets;

/// What a server is, apart from its agent and its transport.
#[derive(Clone, Default)]
pub struct Description {
    /// The name that clients are told.
    pub name: String,
    /// The version that clients are told.
    pub version: String,
    /// Its name for people.
    pub title: Option<String>,
    /// The address of its website.
    pub website: Option<String>,
    /// The addresses of its icons.
    pub icons: Vec<String>,
    /// What is served beyond the extensions' tools.
    pub selection: Selection,
    /// The key that seals questions and their answers. Without it the process makes up its own.
    pub sealing_key: Option<String>,
    /// Whether advice can name the options of Helve's command lines.
    pub has_command_line: bool,
    /// Who is let in over HTTP.
    #[cfg(feature = "http")]
    pub access: Access,
}

pub(crate) struct ServerState {
    pub(crate) agent: ServedAgent,
    pub(crate) implementation: Implementation,
    selection: Selection,
    pub(crate) seal: RequestStateCodec,
    pub(crate) spent: SpentTickets,
    pub(crate) has_command_line: bool,
    #[cfg(feature = "http")]
    pub(crate) access: Access,
    offers: RwLock<Arc<Offers>>,
    /// Ends what could wait for ever (subscriptions, questions) and leaves calls to finish.
    pub(crate) closing: CancellationToken,
}

impl ServerState {
    pub(crate) async fn new(agent: ServedAgent, description: Description) -> Result<Self, Error> {
        let implementation = implementation(&description);
        let Description { selection, sealing_key, has_command_line, .. } = description;
        if let Some(key) = &sealing_key {
            agent.redactor().add(key);
        }
        let seal = RequestStateCodec::try_new(sealing_key.unwrap_or_else(|| ids::random_id(32))).map_err(|_| {
            ErrorKind::Configuration.because("the sealing key needs at least 32 bytes; try `openssl rand -hex 32`")
        })?;
        #[cfg(feature = "http")]
        description.access.check()?;
        if selection.may_include_imported() {
            agent.connect_servers().await;
        }
        let offers = Offers::of(&agent, &selection);
        selection.check(&offers.whole).map_err(|error| ErrorKind::Usage.caused_by(error))?;
        Ok(Self {
            agent,
            implementation,
            selection,
            seal,
            spent: SpentTickets::default(),
            has_command_line,
            #[cfg(feature = "http")]
            access: description.access,
            offers: RwLock::new(Arc::new(offers)),
            closing: CancellationToken::new(),
        })
    }

    pub(crate) fn offers(&self) -> Arc<Offers> {
        let known = self.offers.read().clone();
        if known.generation == self.agent.generation() {
            return known;
        }
        let fresh = Arc::new(Offers::of(&self.agent, &self.selection));
        *self.offers.write() = fresh.clone();
        fresh
    }

    pub(crate) fn offer(&self, client: &Client) -> Arc<Offer> {
        self.offers().for_client(client)
    }

    pub(crate) fn busy_message(&self) -> String {
        let most = self.agent.limits().calls_in_flight;
        format!("the server is busy with {most} calls; `limits.calls_in_flight` in agent.json sets that limit")
    }
}

fn implementation(description: &Description) -> Implementation {
    let mut implementation = Implementation::new(&description.name, &description.version);
    implementation.title.clone_from(&description.title);
    implementation.website_url.clone_from(&description.website);
    implementation.icons = (!description.icons.is_empty()).then(|| description.icons.iter().map(Icon::new).collect());
    implementation
}
