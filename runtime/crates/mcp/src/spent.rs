//! The tickets of the sealed approvals that have been used, kept in the agent's store until they expire.

use std::io;

use helve_core::ids;
use helve_core::store::Store;
use tokio::sync::Mutex;

use crate::rounds::Ticket;

/// A record is empty, and its key is `EXPIRY-TICKET-ATTEMPT` under this.
const PREFIX: &str = "spent-approvals-1/";
/// Seconds by which the clocks of replicas may differ.
const CLOCK_SKEW: u64 = 300;
/// In seconds. A sweep lists every user's tickets, which would outweigh spending one.
const BETWEEN_SWEEPS: u64 = 60;

#[derive(Default)]
pub(crate) struct SpentTickets {
    /// When the expired ones were last removed. Its lock also makes this process's attempts take turns.
    swept: Mutex<u64>,
}

impl SpentTickets {
    /// True for at most one of all who try, in any process that shares the store.
    ///
    /// A store has no write that fails if a key exists. So each writes a key of its own, and wins if it sees no other.
    /// Two processes that try at the same moment may both lose, and the person is then asked again.
    pub(crate) async fn spend(&self, ticket: &Ticket, store: &dyn Store) -> io::Result<bool> {
        let mut swept = self.swept.lock().await;
        let of_ticket = format!("{PREFIX}{}-{}-", ticket.expires, ticket.id);
        let own = format!("{of_ticket}{}", ids::random_id(8));
        store.put(&own, Vec::new()).await?;
        if store.keys(&of_ticket).await?.iter().any(|key| *key != own) {
            return store.remove(&own).await.map(|()| false);
        }
        if ids::now_in_seconds() >= *swept + BETWEEN_SWEEPS {
            *swept = ids::now_in_seconds();
            for key in store.keys(PREFIX).await?.iter().filter(|key| has_expired(key)) {
                store.remove(key).await?;
            }
        }
        Ok(true)
    }
}

fn has_expired(key: &str) -> bool {
    let expiry = key.strip_prefix(PREFIX).and_then(|rest| rest.split('-').next()?.parse::<u64>().ok());
    expiry.is_some_and(|expiry| expiry.saturating_add(CLOCK_SKEW) < ids::now_in_seconds())
}
