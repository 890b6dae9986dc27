//! What one client is told unasked: that a list which it sees has changed, or a resource that it subscribes to.

use std::collections::BTreeMap;
use std::sync::Arc;

use helve_core::pipeline::CallBuilder;
use parking_lot::Mutex;
use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, ToolListChangedNotification,
};
use tokio::sync::broadcast::{self, error::RecvError};

use crate::client::Client;
use crate::listed::Era;
use crate::offer::Offers;
use crate::state::ServerState;

/// The addresses of one session, or of one subscription.
pub(crate) const MOST_ADDRESSES: usize = 256;

/// Who listens, and to which addresses.
pub(crate) struct Listener {
    /// As their latest request identified them.
    pub(crate) client: Mutex<Client>,
    /// For each, whether the client could read it when that was last tried.
    addresses: Mutex<BTreeMap<String, bool>>,
}

impl Listener {
    pub(crate) fn new(client: Client) -> Self {
        Self { client: Mutex::new(client), addresses: Mutex::default() }
    }

    /// False if it has too many already.
    pub(crate) async fn subscribe(&self, state: &ServerState, uri: String) -> bool {
        let is_readable = self.can_read(state, &uri).await;
        let mut addresses = self.addresses.lock();
        let has_room = addresses.len() < MOST_ADDRESSES || addresses.contains_key(&uri);
        if has_room {
            addresses.insert(uri, is_readable);
        }
        has_room
    }

    pub(crate) fn unsubscribe(&self, uri: &str) {
        self.addresses.lock().remove(uri);
    }

    /// Only a resource's own code knows whose data is at an address, so it is asked.
    async fn can_read(&self, state: &ServerState, uri: &str) -> bool {
        let client = self.client.lock().clone();
        if let Client::Owner = client {
            return true;
        }
        let offers = state.offers();
        let Some(reading) = offers.whole.reading(uri) else { return false };
        let caller = Arc::new(state.agent.caller_for(&client).with_approver(None).with_ui(None));
        let read = CallBuilder::__of_reading(caller, reading).__among(offers.for_client(&client).callable.clone());
        !read.isolated().await.is_error()
    }

    /// They hear of what they can read, and once more when they no longer can.
    async fn news_of(&self, state: &ServerState, uri: &str) -> Option<ServerNotification> {
        if !self.addresses.lock().contains_key(uri) {
            return None;
        }
        let is_readable = self.can_read(state, uri).await;
        let was_readable = std::mem::replace(self.addresses.lock().get_mut(uri)?, is_readable);
        let news = ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri));
        (is_readable || was_readable).then(|| news.into())
    }
}

/// All that changes from the moment at which it was made.
pub(crate) struct News {
    known: Arc<Offers>,
    changed_addresses: broadcast::Receiver<Arc<str>>,
}

impl News {
    pub(crate) fn from_now(state: &ServerState) -> Self {
        Self { changed_addresses: state.agent.resource_changes(), known: state.offers() }
    }

    /// Waits for a change, and gives what this listener is to be told of it, which may be nothing.
    pub(crate) async fn next(&mut self, state: &ServerState, listener: &Listener) -> Vec<ServerNotification> {
        let changed = tokio::select! {
            () = state.agent.changed(self.known.generation) => return self.changed_lists(state, listener),
            changed = self.changed_addresses.recv() => changed,
        };
        let addresses: Vec<String> = match changed {
            Ok(uri) => vec![uri.to_string()],
            Err(RecvError::Lagged(_)) => {
                self.changed_addresses = self.changed_addresses.resubscribe();
                listener.addresses.lock().keys().cloned().collect()
            }
            Err(RecvError::Closed) => std::future::pending().await,
        };
        let mut news = Vec::new();
        for uri in addresses {
            news.extend(listener.news_of(state, &uri).await);
        }
        news
    }

    fn changed_lists(&mut self, state: &ServerState, listener: &Listener) -> Vec<ServerNotification> {
        let client = listener.client.lock().clone();
        let old = std::mem::replace(&mut self.known, state.offers()).for_client(&client);
        let new = self.known.for_client(&client);
        let mut news = Vec::new();
        if old.tools(Era::AnyValue) != new.tools(Era::AnyValue) {
            news.push(ToolListChangedNotification::default().into());
        }
        if old.prompts() != new.prompts() {
            news.push(PromptListChangedNotification::default().into());
        }
        if !old.has_same_resources_as(&new) {
            news.push(ResourceListChangedNotification::default().into());
        }
        news
    }
}
