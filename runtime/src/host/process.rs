//! What all the agents of a process share.

use std::sync::{Arc, Weak};

use helve_core::Limits;
use helve_core::agent::Linked;
use helve_core::pipeline::{Approver, UserInterface};
use helve_core::store::Store;
use parking_lot::Mutex;

use super::open_agent::OpenAgent;
use crate::session::Identify;

/// The extensions and resources of a process, from which it opens agents. Clones are the same host.
///
/// ```
/// use helve::prelude::*;
/// use helve_runtime::Host;
///
/// /// Adds two integers.
/// #[tool(read_only)]
/// fn add(a: i64, b: i64) -> i64 {
///     a + b
/// }
///
/// #[tokio::main]
/// async fn main() -> Result<()> {
///     let host = Host::builder().build()?;
///     let agent = host.agent().open().await?;
///     assert_eq!(agent.call("add", r#"{"a": 2, "b": 3}"#).await.to_text(), "5");
///     host.shutdown().await;
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct Host(pub(super) Arc<HostParts>);

pub(super) struct HostParts {
    pub(super) linked: Arc<Linked>,
    pub(super) approver: Option<Arc<dyn Approver>>,
    pub(super) ui: Option<Arc<dyn UserInterface>>,
    pub(super) store: Option<Arc<dyn Store>>,
    pub(super) identify: Identify,
    pub(super) agents: Mutex<Vec<Weak<OpenAgent>>>,
}

impl Host {
    /// Closes the agents that are still open, then runs the host-wide `#[stop]`s.
    pub async fn shutdown(&self) {
        let agents = std::mem::take(&mut *self.0.agents.lock());
        for agent in agents.iter().filter_map(Weak::upgrade) {
            agent.close().await;
        }
        self.0.linked.stop(Limits::default().hook_time).await;
    }
}

/// What the command line needs to know before it has an agent.
#[cfg(feature = "cli")]
impl Host {
    pub(crate) fn redactor(&self) -> &helve_core::redact::Redactor {
        &self.0.linked.redactor
    }

    pub(crate) fn env(&self, name: &str) -> Option<String> {
        self.0.linked.env(name)
    }

    pub(crate) fn version(&self) -> Option<&str> {
        helve_core::command_line::program::version(&self.0.linked)
    }

    pub(crate) fn declared(&self) -> &[Arc<helve_core::agent::Declared>] {
        &self.0.linked.declared
    }

    pub(crate) fn configured_commands(&self, folder: &std::path::Path, named: &[std::path::PathBuf]) -> Vec<String> {
        crate::facilities::configured_commands(&self.0.linked, folder, named)
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}
