//! What the connections of one agent share.

use std::path::PathBuf;
use std::sync::Arc;

use helve_core::limits::Limits;
use helve_core::redact::Redactor;
use tokio_util::task::TaskTracker;

#[cfg(feature = "http")]
use super::user::User;

pub(super) struct ClientContext {
    pub(super) limits: Arc<Limits>,
    pub(super) working_dir: PathBuf,
    /// The agent's folder, where logins are kept.
    #[cfg(feature = "http")]
    pub(super) folder: Option<PathBuf>,
    pub(super) redactor: Redactor,
    /// Called, with no lock held, when a server's tools or status have changed.
    pub(super) changed: Arc<dyn Fn() + Send + Sync>,
    /// Includes the connections that are still winding down after their server was removed.
    pub(super) tasks: TaskTracker,
}

#[cfg(feature = "http")]
impl ClientContext {
    /// `None` where there can be no login.
    pub(super) fn tokens_of(&self, server: &helve::catalog::McpServer, user: &User) -> Option<super::oauth::Tokens> {
        let folder = self.folder.as_ref().filter(|_| super::oauth::applies_to(server))?;
        let file = super::oauth::LoginFile::of(folder, server.url()?, user);
        Some(super::oauth::Tokens { file, redactor: self.redactor.clone() })
    }

    /// For a connection that the agent doesn't hear of.
    pub(super) fn for_probing(agent: &helve_core::agent::AgentCore) -> Self {
        Self {
            limits: agent.limits.clone(),
            working_dir: agent.options.working_dir.clone(),
            folder: None,
            redactor: agent.linked.redactor.clone(),
            changed: Arc::new(|| ()),
            tasks: TaskTracker::new(),
        }
    }
}
