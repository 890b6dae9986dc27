//! The tokens that each user may spend in a day, on all replicas together.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use helve::events::TurnEnd;
use helve::prelude::*;
use helve_runtime::store::Store;

/// Counts the tokens that each user spends.
#[extension]
#[derive(Clone)]
pub struct Budgets {
    store: Arc<dyn Store>,
    daily_tokens: u64,
}

#[extension]
impl Budgets {
    #[create]
    fn without_a_store() -> Result<Self> {
        Err("give the host an instance".into())
    }

    /// Each turn is a record of its own, with its tokens in the key. So replicas never write the same one.
    #[hook]
    async fn charge(&self, turn: &TurnEnd) -> Result<()> {
        let (session, usage) = (turn.session(), turn.usage());
        let (tokens, now) = (usage.input() + usage.output(), since_1970().as_nanos());
        Ok(self.store.put(&format!("{}{tokens}-{now}", today_of(session.participant())), Vec::new()).await?)
    }
}

impl Budgets {
    pub fn new(store: Arc<dyn Store>, daily_tokens: u64) -> Self {
        Self { store, daily_tokens }
    }

    pub async fn left_for(&self, user: &str) -> std::io::Result<u64> {
        let today = today_of(user);
        let tokens = |key: &String| key.strip_prefix(&today)?.split_once('-')?.0.parse::<u64>().ok();
        Ok(self.daily_tokens.saturating_sub(self.store.keys(&today).await?.iter().filter_map(tokens).sum()))
    }
}

fn since_1970() -> Duration {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

fn today_of(user: &str) -> String {
    format!("spent/{}/{user}/", since_1970().as_secs() / (24 * 60 * 60))
}
