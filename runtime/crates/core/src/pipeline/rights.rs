//! A caller's rights as they are stored with a pending call. The fields' names are a format.

use helve::Mode;
use serde::{Deserialize, Serialize};

/// What the caller was allowed, which also bounds any call that the approved one makes in turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredRights {
    pub(super) mode: Mode,
    pub(super) run: Option<Run>,
    pub(super) tools: Vec<String>,
    pub(super) read_only: bool,
    pub(super) depth: usize,
    /// `None` sets no bound: for the owner, and in version 1.
    #[serde(default)]
    pub(super) scopes: Option<Vec<String>>,
}

/// What the transforms are told of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) profile: Option<String>,
}
