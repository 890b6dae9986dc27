//! The list of an agent's sessions.

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use helve_core::agent::AgentCore;
use serde::Serialize;

use super::overview::Overview;
use super::stored::{StoredLog, unreadable};
use crate::{Error, Reason};

/// One row in a list of sessions.
#[derive(Clone, Debug, Serialize)]
pub struct SessionInfo {
    id: String,
    name: Option<String>,
    participant: String,
    created: u64,
    messages: usize,
    opening: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
}

impl SessionInfo {
    /// The id by which it is resumed.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its name, if it was given one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its end user.
    pub fn participant(&self) -> &str {
        &self.participant
    }

    /// When it was started.
    pub fn created(&self) -> SystemTime {
        // Only a damaged log claims a time past the year 9999, which systems and formatters refuse.
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.created.min(253_402_300_799_000))
    }

    /// How many messages it has.
    pub fn message_count(&self) -> usize {
        self.messages
    }

    /// The start of its first message.
    pub fn opening(&self) -> &str {
        &self.opening
    }

    /// The working folder that it was started in. Logs before version 3 don't say.
    pub fn working_dir(&self) -> Option<&Path> {
        self.folder.as_deref().map(Path::new)
    }

    /// Newest first. A log that can't be read is left out with a warning.
    pub(crate) async fn list(agent: &AgentCore, participant: &str) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        // An agent's view of its store gives all pages at once.
        let is_owner = participant == agent.options.owner;
        let ids = if is_owner { agent.store.logs() } else { agent.store.logs_of(participant, "", usize::MAX) };
        for id in ids.await.map_err(unreadable)? {
            match Self::read(agent, &id, participant).await {
                Ok(info) => all.extend(info),
                Err(error) if error.reason() == Some(Reason::NotFound) => {}
                Err(error) if is_outage(&error) => return Err(error),
                Err(error) => tracing::warn!("{error}"),
            }
        }
        all.sort_by_key(|info| std::cmp::Reverse(info.created));
        Ok(all)
    }

    /// `None` for a session that this participant may not know of. Of that, only the header is parsed.
    pub(crate) async fn read(agent: &AgentCore, id: &str, participant: &str) -> Result<Option<Self>, Error> {
        let mut log = StoredLog::open(&*agent.store, id).await?;
        if participant != agent.options.owner && participant != log.header.participant {
            return Ok(None);
        }
        let overview = Overview::of(&*agent.store, id, &mut log).await?;
        Ok(Some(Self {
            id: id.to_owned(),
            name: overview.name,
            participant: log.header.participant,
            created: log.header.created,
            messages: overview.messages,
            opening: overview.opening.unwrap_or_default(),
            folder: log.header.folder,
        }))
    }
}

/// Whether the whole store is away, so that a list without this session would be a lie.
fn is_outage(error: &Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|source| source.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::NotConnected)
}
