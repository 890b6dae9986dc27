//! What an agent needs of the client that reaches its MCP servers.

use std::path::PathBuf;
use std::sync::Arc;

use helve::__private::Shared;
use helve::catalog::{McpServer, Origin, ServerStatus};
use helve::{BoxFuture, ToolDefinition};

use crate::Limits;
use crate::redact::Redactor;

/// One agent's servers. Nothing is started until something needs it.
pub trait McpClient: Send + Sync {
    /// Sets the list of servers. Those that went or changed are disconnected.
    fn want(&self, servers: Vec<McpServer>);

    /// Connects every server for good, and waits until their lists are current or `server_wait` is over.
    fn connect_all(&self) -> BoxFuture<'_, ()>;

    /// Connects the server that could own a tool of this name.
    fn connect_for<'a>(&'a self, tool: &'a str) -> BoxFuture<'a, ()>;

    /// Every tool that is known by now.
    fn tools(&self) -> Vec<ImportedTool>;

    /// The resources, templates and instructions that are known by now.
    fn other_items(&self) -> Vec<(Origin, Shared)>;

    fn status(&self, server: &str) -> ServerStatus;

    /// Has the next run try a server that has failed, as a login may have mended that.
    fn try_again(&self, server: &str);

    /// Disconnects them all, and returns once their processes are gone.
    fn shutdown(&self) -> BoxFuture<'_, ()>;
}

pub struct McpClientSetup {
    pub limits: Arc<Limits>,
    pub working_dir: PathBuf,
    /// The agent's folder, where logins are kept.
    pub folder: Option<PathBuf>,
    pub redactor: Redactor,
    /// To be called, with no lock held, when a server's tools or status have changed.
    pub changed: Arc<dyn Fn() + Send + Sync>,
}

pub struct ImportedTool {
    pub server: Arc<str>,
    pub tool: ToolDefinition,
    /// The server's hint, which counts only if the server is trusted with it.
    pub says_read_only: bool,
}

/// Stands in where a program has no client: servers are listed, with the reason why they can't be used.
pub struct NoMcpClient {
    pub reason: &'static str,
}

impl McpClient for NoMcpClient {
    fn want(&self, _: Vec<McpServer>) {}

    fn connect_all(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn connect_for<'a>(&'a self, _: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    fn tools(&self) -> Vec<ImportedTool> {
        Vec::new()
    }

    fn other_items(&self) -> Vec<(Origin, Shared)> {
        Vec::new()
    }

    fn try_again(&self, _: &str) {}

    fn status(&self, _: &str) -> ServerStatus {
        ServerStatus::Failed(self.reason.into())
    }

    fn shutdown(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}
