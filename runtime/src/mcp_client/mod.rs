//! The MCP client: the servers whose tools an agent uses.

mod child;
mod connection;
mod forms;
mod import;
mod inbox;
mod link;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use helve::BoxFuture;
use helve::catalog::{McpServer, ServerStatus};
use helve_core::agent::{ImportedTool, McpClient, McpClientSetup, imported_names};
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use helve_core::limits::Limits;
use helve_core::redact::Redactor;
use link::Link;

/// One agent's servers. Nothing is started until something needs it.
pub(crate) struct Servers {
    shared: Arc<Shared>,
    links: Mutex<Vec<Arc<Link>>>,
}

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
    pub(crate) fn new(setup: McpClientSetup) -> Self {
        let McpClientSetup { limits, working_dir: working, redactor, changed } = setup;
        let shared = Shared { limits, working, redactor, changed, tasks: TaskTracker::new() };
        Self { shared: Arc::new(shared), links: Mutex::default() }
    }

    fn links(&self) -> Vec<Arc<Link>> {
        self.links.lock().clone()
    }
}

impl McpClient for Servers {
    fn want(&self, servers: Vec<McpServer>) {
        let mut links = self.links.lock();
        let mut old = std::mem::take(&mut *links);
        for server in servers {
            links.push(match old.iter().position(|link| *link.server() == server) {
                Some(same) => old.swap_remove(same),
                None => Link::new(server, self.shared.clone()),
            });
        }
        for link in old {
            link.stop();
        }
    }

    fn connect_all(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            join_all(self.links().iter().map(Link::keep_connected)).await;
        })
    }

    fn connect_for<'a>(&'a self, tool: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async {
            let owns = |link: &Arc<Link>| tool.starts_with(&imported_names::prefix(link.server().name()));
            if let Some(link) = self.links().into_iter().find(owns) {
                link.connect().await;
            }
        })
    }

    fn tools(&self) -> Vec<ImportedTool> {
        let mut all = Vec::new();
        for link in self.links() {
            let server: Arc<str> = link.server().name().into();
            for (tool, says_read_only) in link.tools() {
                all.push(ImportedTool { server: server.clone(), tool, says_read_only });
            }
        }
        all
    }

    fn status(&self, server: &str) -> ServerStatus {
        match self.links().iter().find(|link| link.server().name() == server) {
            Some(link) if link.server().is_enabled() => link.status(),
            Some(_) => ServerStatus::Disabled,
            None => ServerStatus::Failed(format!("there is no MCP server `{server}`")),
        }
    }

    fn shutdown(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            for link in self.links() {
                link.stop();
            }
            self.shared.tasks.close();
            self.shared.tasks.wait().await;
        })
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.want(Vec::new());
    }
}
