//! A log as a person reads it: in order, with times, models and what became of each call.

use helve::Diff;
use helve::model::{Message, Request, Usage};
use helve_core::agent::AgentCore;

use super::core::SessionCore;
use super::log::Entry;
use super::stored::StoredLog;
use crate::Error;

/// How many requests a session keeps for a person to look at.
const KEPT_REQUESTS: usize = 50;

pub(crate) struct Timeline {
    pub(crate) moments: Vec<Moment>,
    /// How many entries the log had.
    pub(crate) entries: usize,
}

/// `at` is in milliseconds since 1970. Older logs don't have it.
pub(crate) enum Moment {
    Said { message: Message, at: Option<u64>, settles: Option<String> },
    Reply { message: Message, at: Option<u64>, model: String, usage: Usage },
    Result { message: Message, failure: Option<String>, diffs: Vec<Diff> },
    Pending { approval: String },
    Failed { error: String },
    Summary { text: String },
}

impl Moment {
    pub(crate) fn message(&self) -> Option<&Message> {
        match self {
            Self::Said { message, .. } | Self::Reply { message, .. } | Self::Result { message, .. } => Some(message),
            Self::Pending { .. } | Self::Failed { .. } | Self::Summary { .. } => None,
        }
    }
}

impl Timeline {
    pub(crate) async fn read(agent: &AgentCore, id: &str) -> Result<Self, Error> {
        let mut log = StoredLog::open(&*agent.store, id).await?;
        let mut timeline = Self { moments: Vec::new(), entries: 0 };
        while let Some(entry) = log.next_entry().await? {
            timeline.entries += 1;
            timeline.moments.push(match entry {
                Entry::Said { message, at, settles } => Moment::Said { message, at, settles },
                Entry::Reply { message, at, model, usage, .. } => Moment::Reply { message, at, model, usage },
                Entry::Result { message, failure, diffs, .. } => Moment::Result { message, failure, diffs },
                Entry::Pending(approval) => Moment::Pending { approval },
                Entry::Failed { error } => Moment::Failed { error },
                Entry::Summary { text, .. } => Moment::Summary { text },
                _ => continue,
            });
        }
        Ok(timeline)
    }
}

impl SessionCore {
    /// How many entries its log has, counting those that are still being written.
    pub(crate) fn entry_count(&self) -> usize {
        self.history.lock().entries
    }

    /// How many of its runs have failed.
    pub(crate) fn failure_count(&self) -> usize {
        self.history.lock().failures.len()
    }

    pub(crate) fn expects_outcomes(&self) -> bool {
        !self.history.lock().pending.is_empty()
    }

    /// With all that has been recorded so far.
    pub(crate) async fn timeline(&self) -> Result<Timeline, Error> {
        self.flush().await?;
        Timeline::read(self.agent(), &self.header.id).await
    }

    /// Has it keep its latest requests from now on.
    pub(crate) fn keep_requests(&self) {
        self.requests.lock().get_or_insert_default();
    }

    /// What the model was sent after this many replies, as the hooks left it.
    pub(crate) fn request_after(&self, replies: usize) -> Option<Request> {
        self.requests.lock().as_ref()?.get(&replies).cloned()
    }

    pub(super) fn note_request(&self, request: &Request) {
        let mut requests = self.requests.lock();
        let Some(requests) = requests.as_mut() else { return };
        let replies = self.history.lock().messages.iter().filter(|logged| logged.author.is_some()).count();
        requests.insert(replies, request.clone());
        if requests.len() > KEPT_REQUESTS {
            requests.pop_first();
        }
    }
}
