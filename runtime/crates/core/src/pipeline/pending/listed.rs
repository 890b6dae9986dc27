//! A pending call as people see it.

use helve::Diff;
use serde::Serialize;
use serde_json::Value;

/// A call that waits for approval. `approvals --json` prints these.
#[derive(Clone, Debug, Serialize)]
pub struct PendingApproval {
    pub(super) id: String,
    pub(super) tool: String,
    pub(super) args: Value,
    pub(super) preview: String,
    pub(super) session: String,
    pub(super) participant: String,
    pub(super) owner_only: bool,
    /// Milliseconds since 1970.
    pub(super) created: u64,
    pub(super) expires: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) diffs: Vec<Diff>,
}

impl PendingApproval {
    /// What `approve` and `deny` take.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The arguments that will run, with secrets redacted.
    pub fn args(&self) -> &Value {
        &self.args
    }

    /// What the call will do.
    pub fn preview(&self) -> &str {
        &self.preview
    }

    /// The changes that it would have made when it was asked about, if its tool can tell.
    pub fn diffs(&self) -> &[Diff] {
        &self.diffs
    }

    /// The session that made the call.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// That session's end user.
    pub fn participant(&self) -> &str {
        &self.participant
    }
}
