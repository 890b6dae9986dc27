//! What the pipeline needs of the session above it.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use helve::{BoxFuture, Mode, Session};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard, RwLock};

use super::grants::Item;
use crate::Error;
use crate::event::Event;

pub trait Conversation: Any + Send + Sync {
    fn handle(self: Arc<Self>) -> Session;
    fn mode(&self) -> Mode;
    /// Whether it has ended, so that no call may start in it.
    fn is_closed(&self) -> bool;
    /// The session whose staging folders it uses.
    fn staging_id(&self) -> &str;
    /// The session that will hear how a pending approval ends, if one will.
    fn lasting_id(&self) -> Option<&str>;
    fn expect_outcome(&self, approval: String) -> BoxFuture<'_, Result<(), Error>>;
    /// Tells those who follow the session that will hear the outcome.
    fn tell_of_approval(&self, event: Event);
    /// Whether the whole tool, or else this item of it, was approved for the session.
    fn is_granted(&self, tool: &str, item: Option<Item<'_>>) -> bool;
    /// Remembers a yes. Without items it is for the whole tool.
    fn note_consent(&self, tool: &str, preview: &str, folder: &Path, items: &[String], consent: Consent);
    fn order(&self) -> &CallOrder;
    /// Saves what was done to it. What this process can't save is given instead, to travel with an approval's outcome.
    fn save_or_hand_over(&self) -> BoxFuture<'_, Vec<Value>>;
}

/// How long a yes holds. The names are part of the log's format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    Once,
    Session,
    Always,
}

/// Held for as long as a call's code runs.
pub type Turn = Arc<dyn Send + Sync>;

/// Which of a session's calls may run now, and which may ask the person.
#[derive(Default)]
pub struct CallOrder {
    /// Shared by concurrent calls, and held alone by any other.
    turns: Arc<RwLock<()>>,
    /// Held from before a question until its answer is stored, so that the person gets one at a time.
    asking: Arc<Mutex<()>>,
}

impl CallOrder {
    /// For a sub-agent's session, whose calls take turns among themselves and ask the same person.
    pub fn below(&self) -> Self {
        Self { turns: Arc::default(), asking: self.asking.clone() }
    }

    pub(super) async fn turn_beside_others(&self) -> Turn {
        Arc::new(self.turns.clone().read_owned().await)
    }

    pub(super) async fn turn_alone(&self) -> Turn {
        Arc::new(self.turns.clone().write_owned().await)
    }

    pub(super) async fn turn_to_ask(&self) -> MutexGuard<'_, ()> {
        self.asking.lock().await
    }

    pub fn has_calls(&self) -> bool {
        self.turns.try_write().is_err()
    }

    /// Looks at something, unless a call is being asked about or is half-way to becoming pending.
    pub fn unless_asking<T>(&self, look: impl FnOnce() -> T) -> Option<T> {
        let _asking = self.asking.try_lock().ok()?;
        Some(look())
    }
}
