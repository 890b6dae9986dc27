//! A pending call as people see it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) workflow: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) node: Option<String>,
    #[serde(skip)]
    pub(super) working_dir: PathBuf,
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

    /// The session that made the call. Empty for a node of a workflow that ran outside any.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// That session's end user.
    pub fn participant(&self) -> &str {
        &self.participant
    }

    /// The workflow that waits for it, if it is a node's call.
    pub fn workflow(&self) -> Option<&str> {
        self.workflow.as_deref()
    }

    /// The node at which that workflow waits.
    pub fn node(&self) -> Option<&str> {
        self.node.as_deref()
    }

    /// The working folder that it will run in.
    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// When it was made.
    pub fn created(&self) -> SystemTime {
        time(self.created)
    }

    /// When it can no longer be approved.
    pub fn expires(&self) -> SystemTime {
        time(self.expires)
    }
}

/// Systems and formatters refuse a time past the year 9999.
fn time(millis: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.min(253_402_300_799_000))
}
