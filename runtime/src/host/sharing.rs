//! Several requests that use one session.

use std::sync::Arc;
use std::time::Duration;

use super::open_agent::OpenAgent;
use crate::session::{Opening, SessionCore, SessionHold};
use crate::{Error, Reason};

/// A session whose last handle has just been dropped lets go of its log a moment after it can no longer be found.
const DROP_TIME: Duration = Duration::from_millis(10);
const DROP_ATTEMPTS: usize = 5;

impl OpenAgent {
    pub(super) async fn join(&self, id: &str, opening: Opening) -> Result<(Arc<SessionCore>, SessionHold), Error> {
        let _alone = self.join_locks.lock(id).await;
        let known = self.known_session(id);
        let mut attempts =
            if known.as_ref().is_some_and(|known| known.strong_count() == 0) { DROP_ATTEMPTS } else { 1 };
        if let Some(session) = known.and_then(|known| known.upgrade()) {
            opening.require_own(id, &session.header.participant)?;
            if !session.is_closing() {
                return Ok((session.clone(), session.hold()));
            }
            session.close().await;
        }
        loop {
            attempts -= 1;
            match self.keep(opening.clone().open()).await {
                Err(error) if error.reason() == Some(Reason::Busy) && attempts > 0 => {
                    tokio::time::sleep(DROP_TIME).await
                }
                opened => return opened.map(|session| (session.clone(), session.hold())),
            }
        }
    }

    /// Closes the session, unless someone else holds it.
    pub(super) async fn leave(&self, session: &Arc<SessionCore>, hold: SessionHold) -> Result<(), Error> {
        let _alone = self.join_locks.lock(&session.header.id).await;
        drop(hold);
        if session.is_held() { Ok(()) } else { session.try_close().await }
    }
}
