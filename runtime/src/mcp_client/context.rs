//! What the connections of one agent share.

use std::path::PathBuf;
use std::sync::Arc;

use helve_core::limits::Limits;
use helve_core::redact::Redactor;
use tokio_util::task::TaskTracker;

pub(super) struct ClientContext {
    pub(super) limits: Arc<Limits>,
    pub(super) working_dir: PathBuf,
    pub(super) redactor: Redactor,
    /// Called, with no lock held, when a server's tools or status have changed.
    pub(super) changed: Arc<dyn Fn() + Send + Sync>,
    /// Includes the connections that are still winding down after their server was removed.
    pub(super) tasks: TaskTracker,
}
