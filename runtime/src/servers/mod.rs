//! The MCP client: the servers whose tools an agent uses.

#[cfg(feature = "mcp")]
mod child;
#[cfg(feature = "mcp")]
mod connection;
#[cfg(feature = "mcp")]
mod forms;
#[cfg(feature = "mcp")]
mod import;
#[cfg(feature = "mcp")]
mod inbox;
#[cfg_attr(not(feature = "mcp"), path = "unavailable.rs")]
mod link;
mod names;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use helve::ToolDefinition;
use helve::catalog::{McpServer, ServerStatus};
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use crate::limits::Limits;
use crate::redact::Redactor;
use link::Link;
pub(crate) use names::{is_imported, prefix};

/// One agent's servers. Nothing is started until something needs it.
pub(crate) struct Servers {
    shared: Arc<Shared>,
    links: Mutex<Vec<Arc<Link>>>,
}

#[cfg_attr(not(feature = "mcp"), allow(dead_code))]
struct Shared {
    limits: Arc<Limits>,
    working: PathBuf,
    redactor: Redactor,
    /// Called, with no lock held, when a server's tools or status have changed.
    changed: Arc<dyn Fn() + Send + Sync>,
    /// Includes the connections that are still winding down after their server was removed.
    tasks: TaskTracker,
}

impl Servers {
    pub(crate) fn new(
        limits: Arc<Limits>,
        working: PathBuf,
        redactor: Redactor,
        changed: Arc<dyn Fn() + Send + Sync>,
    ) -> Self {
        let shared = Shared { limits, working, redactor, changed, tasks: TaskTracker::new() };
        Self { shared: Arc::new(shared), links: Mutex::default() }
    }

    /// Sets the list of servers. Those that went or changed are disconnected.
    pub(crate) fn want(&self, servers: Vec<McpServer>) {
        let mut links = self.links.lock();
        let mut old = std::mem::take(&mut *links);
        for server in servers {
            links.push(match old.iter().position(|link| *link.server() == server) {
                Some(same) => old.swap_remove(same),
                None => Link::new(server, self.shared.clone()),
            });
        }
        old.iter().for_each(|link| link.stop());
    }

    /// Connects every server for good, and waits until their lists are current or `server_wait` is over.
    pub(crate) async fn connect_all(&self) {
        join_all(self.links().iter().map(Link::keep_connected)).await;
    }

    /// Connects the server that could own a tool of this name.
    pub(crate) async fn connect_for(&self, tool_name: &str) {
        let owns = |link: &Arc<Link>| tool_name.starts_with(&names::prefix(link.server().name()));
        if let Some(link) = self.links().into_iter().find(owns) {
            link.connect().await;
        }
    }

    /// Every known tool, with its server's name and whether the server says that it is read-only.
    pub(crate) fn tools(&self) -> Vec<(Arc<str>, ToolDefinition, bool)> {
        let mut all = Vec::new();
        for link in self.links() {
            let server: Arc<str> = link.server().name().into();
            all.extend(link.tools().into_iter().map(|(tool, hint)| (server.clone(), tool, hint)));
        }
        all
    }

    pub(crate) fn imported_name(&self, server: &str, tool: &str) -> String {
        names::imported(server, tool)
    }

    pub(crate) fn status(&self, server: &str) -> ServerStatus {
        match self.links().iter().find(|link| link.server().name() == server) {
            Some(link) if link.server().is_enabled() => link.status(),
            Some(_) => ServerStatus::Disabled,
            None => ServerStatus::Failed(format!("there is no MCP server `{server}`")),
        }
    }

    /// Disconnects them all, and returns once their processes are gone.
    pub(crate) async fn shutdown(&self) {
        self.links().iter().for_each(|link| link.stop());
        self.shared.tasks.close();
        self.shared.tasks.wait().await;
    }

    fn links(&self) -> Vec<Arc<Link>> {
        self.links.lock().clone()
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.want(Vec::new());
    }
}
