//! Sessions as people look at them.

use std::time::{Duration, SystemTime};

use helve::model::{Message, Role, Usage};
use serde::Serialize;

use super::core::SessionCore;
use super::history::History;
use super::log::{self, Header};
use super::messages;
use crate::{Error, ErrorKind};
use helve_core::agent::AgentCore;
use helve_core::{guard, ids, text};

/// One row in a list of sessions.
#[derive(Clone, Debug, Serialize)]
pub struct SessionInfo {
    id: String,
    name: Option<String>,
    participant: String,
    created: u64,
    messages: usize,
    opening: String,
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

    /// Newest first. A log that can't be read is left out with a warning.
    pub(crate) async fn list(agent: &AgentCore, participant: &str) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for id in agent.store.logs().await.map_err(|error| ErrorKind::Storage.because(error))? {
            match load(agent, &id, Some(participant).filter(|it| **it != agent.options.owner)).await {
                Ok((header, history)) => all.push(Self::of(id, header, history)),
                Err(error) if error.kind() == ErrorKind::Usage => {}
                Err(error) => tracing::warn!("{error}"),
            }
        }
        all.sort_by_key(|info| std::cmp::Reverse(info.created));
        Ok(all)
    }

    fn of(id: String, Header { participant, created, .. }: Header, history: History) -> Self {
        let announcement = messages::heading(messages::SYSTEM);
        let said = history.messages.iter().filter(|(message, _)| message.role() == Role::User);
        let first = said.map(|(message, _)| message.text()).find(|text| !text.starts_with(&announcement));
        let opening = text::shortened(&first.unwrap_or_default(), 80).replace('\n', " ");
        Self { id, name: history.name, participant, created, messages: history.messages.len(), opening }
    }
}

/// Reads a log. With a participant, another's counts as missing, and only its header is parsed.
pub(super) async fn load(agent: &AgentCore, id: &str, participant: Option<&str>) -> Result<(Header, History), Error> {
    let missing = || ErrorKind::Usage.because(text::unknown("session", id, [])).with_reason(crate::Reason::NotFound);
    if !ids::is_safe_id(id) {
        return Err(missing());
    }
    let bytes =
        agent.store.read_log(id).await.map_err(|error| ErrorKind::Storage.because(error))?.ok_or_else(missing)?;
    let first_line = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
    if let (Some(participant), Ok((Some(header), _))) = (participant, log::read(id, first_line, drop))
        && header.participant != participant
    {
        return Err(missing());
    }
    let mut history = History::default();
    let (header, _) =
        log::read(id, &bytes, |entry| history.apply(entry)).map_err(|why| ErrorKind::Storage.because(why))?;
    let header = header.filter(|header| participant.is_none_or(|participant| participant == header.participant));
    Ok((header.ok_or_else(missing)?, history))
}

/// All that was said in a session, compacted or not.
#[derive(Clone, Debug, Serialize)]
pub struct Transcript {
    name: Option<String>,
    messages: Vec<Message>,
    usage: Usage,
    context_rows: Vec<(String, String)>,
}

impl Transcript {
    /// The session's name, if it was given one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The messages, oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// What it has used, sub-agents and summaries included.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Labels and values that say what is in the model's context, extensions' rows among them.
    pub fn context_rows(&self) -> &[(String, String)] {
        &self.context_rows
    }

    pub(crate) async fn read(agent: &AgentCore, id: &str) -> Result<(Self, Vec<String>), Error> {
        let (_, history) = load(agent, id, None).await?;
        Ok((Self::of(&history).with_rows_of(agent, &history.metadata), history.pending))
    }

    fn of(history: &History) -> Self {
        let live = history.messages.len() - history.covered;
        let mut rows = vec![
            ("Messages".to_owned(), live.to_string()),
            ("Tokens".to_owned(), format!("about {}", history.tokens())),
        ];
        if history.covered > 0 {
            rows.push(("Summarised".to_owned(), format!("{} messages", history.covered)));
        }
        let messages = history.messages.iter().map(|(message, _)| message.clone()).collect();
        Self { name: history.name.clone(), messages, usage: history.usage, context_rows: rows }
    }

    fn with_rows_of(mut self, agent: &AgentCore, metadata: &[(String, serde_json::Value)]) -> Self {
        for (extension, namespace) in &agent.view().namespaces {
            let own: Vec<_> =
                metadata.iter().filter(|(name, _)| name == namespace.name()).map(|(_, value)| value.clone()).collect();
            match guard::catch(|| namespace.rows(&own)) {
                Ok(rows) => self
                    .context_rows
                    .extend(rows.into_iter().map(|(label, value)| (label, agent.linked.redactor.text(&value).into()))),
                Err(panic) => tracing::error!("the rows of `{extension}` panicked: {panic}"),
            }
        }
        self
    }
}

impl SessionCore {
    pub(crate) fn transcript(&self) -> Transcript {
        let (transcript, metadata) = {
            let history = self.history.lock();
            (Transcript::of(&history), history.metadata.clone())
        };
        transcript.with_rows_of(self.agent(), &metadata)
    }
}
