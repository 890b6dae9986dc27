//! Whose each session is. Only clients of 2025-11-25 and earlier have one, which ends after five idle minutes.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

const MOST: usize = 1024;
/// So that one user can't take them all.
const MOST_OF_ONE_USER: usize = 256;

pub(super) struct Sessions {
    pub(super) manager: Arc<LocalSessionManager>,
    participants: Mutex<HashMap<String, String>>,
    has_users: bool,
}

impl Sessions {
    pub(super) fn new(has_users: bool) -> Self {
        Self { manager: Arc::default(), participants: Mutex::default(), has_users }
    }

    pub(super) fn is_foreign(&self, session: &str, participant: &str) -> bool {
        self.has_users && self.participants.lock().get(session).is_none_or(|owner| owner != participant)
    }

    pub(super) fn opened(&self, session: &str, participant: &str) {
        self.participants.lock().insert(session.to_owned(), participant.to_owned());
    }

    /// Why this participant can't open another, if they can't.
    pub(super) async fn why_full(&self, participant: &str) -> Option<String> {
        let open = self.manager.sessions.read().await;
        let mut participants = self.participants.lock();
        participants.retain(|session, _| open.contains_key(session.as_str()));
        if self.has_users && participants.values().filter(|owner| *owner == participant).count() >= MOST_OF_ONE_USER {
            return Some(format!("you have {MOST_OF_ONE_USER} sessions open"));
        }
        (open.len() >= MOST).then(|| format!("the server has {MOST} sessions open"))
    }
}
