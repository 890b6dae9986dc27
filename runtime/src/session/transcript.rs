//! A session as people look at it.

use std::collections::HashMap;

use helve::Diff;
use helve::model::{Message, Usage};
use helve_core::agent::AgentCore;
use helve_core::guard;
use serde::Serialize;

use super::core::SessionCore;
use super::history::History;
use super::open::anothers;
use super::showing::Showing;
use super::stored::StoredLog;
use crate::Error;

/// All that was said in a session, compacted or not.
#[derive(Clone, Debug, Serialize)]
pub struct Transcript {
    name: Option<String>,
    messages: Vec<Message>,
    usage: Usage,
    context_rows: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<FailedRun>,
    #[serde(skip_serializing_if = "HashMap::is_empty")]
    diffs: HashMap<String, Vec<Diff>>,
}

/// A run that ended without an answer.
#[derive(Clone, Debug, Serialize)]
pub struct FailedRun {
    after: usize,
    error: String,
}

impl FailedRun {
    /// How many of the [messages](Transcript::messages) came before its end.
    pub fn after(&self) -> usize {
        self.after
    }

    /// Why it failed.
    pub fn error(&self) -> &str {
        &self.error
    }
}

impl Transcript {
    /// The runs that failed or were stopped, oldest first.
    pub fn failures(&self) -> &[FailedRun] {
        &self.failures
    }

    /// The session's name, if it was given one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The messages, oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// What the call with this id changed, with only a few lines around each change.
    pub fn diffs_of(&self, call: &str) -> &[Diff] {
        self.diffs.get(call).map_or(&[], Vec::as_slice)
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
        let history = StoredLog::open(&*agent.store, id).await?.history().await?;
        Ok((Self::of(&history).with_rows_of(agent, &history.metadata), history.pending))
    }

    /// Fails unless the session is this participant's, or they are the owner.
    pub(crate) async fn require_access(agent: &AgentCore, id: &str, participant: &str) -> Result<(), Error> {
        if participant == agent.options.owner
            || StoredLog::open(&*agent.store, id).await?.header.participant == participant
        {
            return Ok(());
        }
        Err(anothers(id))
    }

    fn of(history: &History) -> Self {
        let live = history.messages.len() - history.covered;
        let size = history.size(&Showing::to_nobody(), 0);
        let mut rows = vec![
            ("Messages".to_owned(), live.to_string()),
            ("Tokens".to_owned(), format!("about {}", size.counted.saturating_add(size.estimated))),
        ];
        if history.covered > 0 {
            rows.push(("Summarised".to_owned(), format!("{} messages", history.covered)));
        }
        let messages = history.messages.iter().map(|logged| logged.message.clone().__with_raw(None)).collect();
        let failures = history.failures.iter().cloned().map(|(after, error)| FailedRun { after, error }).collect();
        Self {
            name: history.name.clone(),
            messages,
            usage: history.usage,
            context_rows: rows,
            failures,
            diffs: history.diffs.clone(),
        }
    }

    fn with_rows_of(mut self, agent: &AgentCore, metadata: &[(String, serde_json::Value)]) -> Self {
        for (extension, namespace) in &agent.view().namespaces {
            let own: Vec<_> =
                metadata.iter().filter(|(name, _)| name == namespace.name()).map(|(_, value)| value.clone()).collect();
            match guard::catch(|| namespace.rows(&own)) {
                Ok(rows) => {
                    for (label, value) in rows {
                        self.context_rows.push((label, agent.linked.redactor.redact(value).into_inner()));
                    }
                }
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
