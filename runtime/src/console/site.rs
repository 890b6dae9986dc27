//! What the handlers of one console share.

use std::collections::HashMap;

use helve::Connection;
use helve_core::command_line::json;
use helve_core::redact::Redactor;
use parking_lot::Mutex;
use serde_json::Value;

use super::attempts::Attempts;
use super::chat::Chats;
use super::job::Jobs;
use super::rendering::pretty;
use super::session_index::SessionIndex;
use crate::Agent;

pub(super) struct Site {
    pub(super) agent: Agent,
    pub(super) jobs: Jobs,
    pub(super) chats: Chats,
    pub(super) attempts: Attempts,
    /// The agent's latest notice, with a digest of its own files as they were then. It is shown until they change.
    pub(super) notice: Mutex<Option<(String, String)>>,
    pub(super) sessions: SessionIndex,
    /// What each extension's `#[connect]` last found, which its settings form offers.
    pub(super) found: Mutex<HashMap<String, Connection>>,
    /// The latest login to each MCP server, unless it has succeeded.
    pub(super) logins: Mutex<HashMap<String, LoginState>>,
}

#[cfg_attr(not(feature = "http"), expect(dead_code, reason = "only a server over HTTP has a login"))]
pub(super) enum LoginState {
    AtIssuer { url: String, waiting: tokio::task::AbortHandle },
    Failed(String),
}

impl Site {
    pub(super) fn new(agent: Agent) -> Self {
        Self {
            agent,
            jobs: Jobs::default(),
            chats: Chats::default(),
            attempts: Attempts::default(),
            notice: Mutex::default(),
            sessions: SessionIndex::default(),
            found: Mutex::default(),
            logins: Mutex::default(),
        }
    }

    pub(super) fn redactor(&self) -> &Redactor {
        &self.agent.core().linked.redactor
    }

    pub(super) fn redacted(&self, text: impl ToString) -> String {
        self.redactor().text(&text.to_string()).into_owned()
    }

    /// Tries an MCP server again now, if it isn't connected.
    pub(super) fn reconnect(&self, server: &str) {
        self.agent.core().servers.try_again(server);
        let agent = self.agent.clone();
        tokio::spawn(async move { agent.connect_servers().await });
    }

    /// A schema, laid out for reading.
    pub(super) fn show_schema(&self, schema: &Value) -> String {
        pretty(&json::redacted(schema, self.redactor()))
    }
}
