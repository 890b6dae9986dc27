//! Finds and orders sessions without reading every log for every page.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::{Agent, Error, ErrorKind, SessionInfo};

pub(super) const PAGE_SIZE: usize = 50;

/// A session's start never changes, but its name may. So a search reads all logs again once they are this old.
const FRESH_FOR_SEARCH: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct SessionIndex(Mutex<HashMap<String, Known>>);

struct Known {
    info: SessionInfo,
    read: Instant,
}

pub(super) struct Found {
    /// One page of them, newest first, as they are now.
    pub(super) sessions: Vec<SessionInfo>,
    pub(super) total: usize,
}

impl SessionIndex {
    pub(super) async fn find(&self, agent: &Agent, search: &str, skipped: usize) -> Result<Found, Error> {
        let words: Vec<String> = search.split_whitespace().map(str::to_lowercase).collect();
        let ids = agent.core().store.logs().await.map_err(|error| ErrorKind::Storage.caused_by(error))?;
        let mut known = self.0.lock().await;
        let is_current =
            |it: &Known| it.info.message_count() > 0 && (words.is_empty() || it.read.elapsed() < FRESH_FOR_SEARCH);
        for id in &ids {
            if !known.get(id).is_some_and(is_current) {
                read(agent, id, &mut known).await;
            }
        }
        let all = ids.iter().filter_map(|id| known.get(id)).map(|known| &known.info);
        let mut matching: Vec<&SessionInfo> = all.filter(|info| matches(info, &words)).collect();
        matching.sort_by_key(|info| (std::cmp::Reverse(info.created()), info.id()));
        let total = matching.len();
        let shown: Vec<String> =
            matching.iter().skip(skipped).take(PAGE_SIZE).map(|info| info.id().to_owned()).collect();
        let mut sessions = Vec::new();
        for id in shown {
            read(agent, &id, &mut known).await;
            sessions.extend(known.get(&id).map(|known| known.info.clone()));
        }
        Ok(Found { sessions, total })
    }
}

async fn read(agent: &Agent, id: &str, known: &mut HashMap<String, Known>) {
    known.remove(id);
    match SessionInfo::read(agent.core(), id, agent.owner()).await {
        Ok(info) => known.extend(info.map(|info| (id.to_owned(), Known { info, read: Instant::now() }))),
        Err(error) if error.reason() == Some(crate::Reason::NotFound) => {}
        Err(error) => tracing::warn!("{error}"),
    }
}

fn matches(info: &SessionInfo, words: &[String]) -> bool {
    if words.is_empty() {
        return true;
    }
    let text =
        [info.id(), info.name().unwrap_or_default(), info.participant(), info.opening()].join(" ").to_lowercase();
    words.iter().all(|word| text.contains(word))
}
