//! Finds and orders sessions without reading every log for every page.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use tokio::sync::Mutex;

use crate::{Agent, Error, ErrorKind, SessionInfo};

pub(super) const PAGE_SIZE: usize = 50;
const READ_AT_ONCE: usize = 16;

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
        let outdated = ids.iter().filter(|id| !known.get(*id).is_some_and(is_current)).cloned().collect();
        read_all(agent, outdated, &mut known).await;
        let all = ids.iter().filter_map(|id| known.get(id)).map(|known| &known.info);
        let mut matching: Vec<&SessionInfo> = all.filter(|info| matches(info, &words)).collect();
        matching.sort_by_key(|info| (std::cmp::Reverse(info.created()), info.id()));
        let total = matching.len();
        let shown: Vec<String> =
            matching.iter().skip(skipped).take(PAGE_SIZE).map(|info| info.id().to_owned()).collect();
        read_all(agent, shown.clone(), &mut known).await;
        let sessions = shown.iter().filter_map(|id| known.get(id)).map(|known| known.info.clone()).collect();
        Ok(Found { sessions, total })
    }
}

async fn read_all(agent: &Agent, ids: Vec<String>, known: &mut HashMap<String, Known>) {
    let read = |id: String| async move { (SessionInfo::read(agent.core(), &id, agent.owner()).await, id) };
    let mut readings = futures_util::stream::iter(ids).map(read).buffer_unordered(READ_AT_ONCE);
    while let Some((reading, id)) = readings.next().await {
        known.remove(&id);
        match reading {
            Ok(info) => known.extend(info.map(|info| (id, Known { info, read: Instant::now() }))),
            Err(error) if error.reason() == Some(crate::Reason::NotFound) => {}
            Err(error) => tracing::warn!("{error}"),
        }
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
