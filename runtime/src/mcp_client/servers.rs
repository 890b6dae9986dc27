//! All the servers of one agent.

use std::sync::Arc;

use futures_util::future::join_all;
use helve::__private::Shared;
use helve::BoxFuture;
use helve::catalog::{McpServer, Origin, ServerStatus};
use helve_core::agent::{ImportedTool, McpClient, McpClientSetup, imported_names};
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use super::context::ClientContext;
use super::link::Link;

/// One agent's servers. Nothing is started until something needs it.
pub(crate) struct Servers {
    context: Arc<ClientContext>,
    links: Mutex<Vec<Arc<Link>>>,
}

impl Servers {
    pub(crate) fn new(setup: McpClientSetup) -> Self {
        let context = ClientContext {
            limits: setup.limits,
            working_dir: setup.working_dir,
            #[cfg(feature = "http")]
            folder: setup.folder,
            redactor: setup.redactor,
            changed: setup.changed,
            tasks: TaskTracker::new(),
        };
        Self { context: Arc::new(context), links: Mutex::default() }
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
                None => Link::new(server, self.context.clone()),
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
        self.links().iter().flat_map(|link| link.tools()).collect()
    }

    fn other_items(&self) -> Vec<(Origin, Shared)> {
        let mut items = Vec::new();
        for link in self.links() {
            let origin = Origin::McpServer(link.server().name().into());
            items.extend(link.other_items().into_iter().map(|item| (origin.clone(), item)));
        }
        items
    }

    fn try_again(&self, server: &str) {
        if let Some(link) = self.links().iter().find(|link| link.server().name() == server) {
            link.forget_failure();
        }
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
            self.context.tasks.close();
            self.context.tasks.wait().await;
        })
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.want(Vec::new());
    }
}
