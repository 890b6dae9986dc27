//! Deliveries to a session that is open in another process. Each is a record until the session has logged it.

use std::io;
use std::sync::Arc;

use helve::Timing;
use helve_core::agent::{AgentCore, Purpose};
use helve_core::ids;
use helve_core::store::Store;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::core::SessionCore;
use super::mailbox::QueuedMessage;
use super::writer::Destination;

const VERSION: u32 = 1;

/// The kind of the entry that says that a delivery is in the log, so that a crash before its removal doesn't repeat it.
pub(super) const DELIVERED: &str = "helve:delivered";

/// The fields' names are a format.
#[derive(Serialize, Deserialize)]
struct Delivery {
    version: u32,
    from: Option<String>,
    text: String,
    timing: StoredTiming,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredTiming {
    Steer,
    FollowUp,
    NextTurn,
}

/// An id may be as long as a key's part, and differ from another only in case.
fn folder_of(session: &str) -> String {
    format!("inbox/{}/", &ids::sha256_hex(session)[..32])
}

/// Stores a message for whichever process has the session, or next opens it. Gives its key.
pub(crate) async fn leave(agent: &AgentCore, session: &str, message: QueuedMessage) -> io::Result<String> {
    let timing = match message.timing {
        Timing::Steer => StoredTiming::Steer,
        Timing::NextTurn => StoredTiming::NextTurn,
        _ => StoredTiming::FollowUp,
    };
    let text = agent.linked.redactor.redact(message.text).into_inner();
    let record = serde_json::to_vec(&Delivery { version: VERSION, from: message.from, text, timing })?;
    let key = format!("{}{:015}-{}.json", folder_of(session), ids::now(), ids::random_id(6));
    agent.store.put(&key, record).await.map(|()| key)
}

pub(crate) async fn empty(store: &dyn Store, session: &str) -> io::Result<()> {
    for key in store.keys(&folder_of(session)).await? {
        store.remove(&key).await?;
    }
    Ok(())
}

impl SessionCore {
    pub(crate) fn is_inbox_key(&self, key: &str) -> bool {
        key.starts_with(self.inbox.get_or_init(|| folder_of(&self.header.id)))
    }

    /// Looks at its inbox without waiting for the run under way, which a message may be meant to steer.
    pub(crate) fn check_inbox(self: &Arc<Self>) {
        let this = self.clone();
        self.driver.runtime().spawn(async move { this.fetch_inbox().await });
    }

    /// Posts the deliveries that it has neither logged nor posted yet.
    pub(crate) async fn fetch_inbox(&self) {
        if !self.agent().is_store_watched || self.log.destination() != Destination::Journal {
            return;
        }
        let store = &self.agent().store;
        let fetched = async {
            for key in store.keys(&folder_of(&self.header.id)).await? {
                let is_marker = |(kind, data): &(String, Value)| kind == DELIVERED && *data == key;
                if self.history.lock().custom.iter().any(is_marker) {
                    // The marker has to last before the record may go.
                    self.flush().await.map_err(io::Error::other)?;
                    store.remove(&key).await?;
                } else if let Some(bytes) = store.get(&key).await? {
                    self.post_delivery(key, &bytes);
                }
            }
            io::Result::Ok(())
        };
        if let Err(error) = fetched.await {
            tracing::warn!("the deliveries to session `{}` couldn't be read: {error}", self.header.id);
        }
    }

    fn post_delivery(&self, key: String, bytes: &[u8]) {
        let Some(delivery) = serde_json::from_slice::<Delivery>(bytes).ok().filter(|it| it.version == VERSION) else {
            return tracing::warn!("{key} is damaged or of a later version, and stays in the store");
        };
        let timing = match delivery.timing {
            _ if self.agent().options.purpose != Purpose::LongRunning => Timing::NextTurn,
            StoredTiming::Steer => Timing::Steer,
            StoredTiming::FollowUp => Timing::FollowUp,
            StoredTiming::NextTurn => Timing::NextTurn,
        };
        if self.fetched_deliveries.lock().insert(key.clone()) {
            self.post(QueuedMessage {
                stored_as: Some(key),
                ..QueuedMessage::new(delivery.from, delivery.text, timing)
            });
        }
    }
}
