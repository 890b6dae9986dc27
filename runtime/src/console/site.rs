//! What the handlers of one console share.

use std::collections::HashMap;

use helve::Connection;
use helve_core::command_line::json;
use helve_core::redact::Redactor;
use helve_core::text::printable;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::Agent;

pub(super) struct Site {
    pub(super) agent: Agent,
    /// Where the answers go to the questions that pages are showing, by their ids.
    pub(super) questions: Mutex<HashMap<String, oneshot::Sender<String>>>,
    /// What each extension's `#[connect]` last found, which its settings form offers.
    pub(super) found: Mutex<HashMap<String, Connection>>,
}

impl Site {
    pub(super) fn new(agent: Agent) -> Self {
        Self { agent, questions: Mutex::default(), found: Mutex::default() }
    }

    pub(super) fn redactor(&self) -> &Redactor {
        &self.agent.core().linked.redactor
    }

    /// A schema, laid out for reading.
    pub(super) fn show_schema(&self, schema: &Value) -> String {
        pretty(&json::redacted(schema, self.redactor()))
    }
}

pub(super) fn pretty(value: &Value) -> String {
    printable(&format!("{value:#}")).into_owned()
}
