//! What an agent needs of the client that reaches its MCP servers.

use std::path::PathBuf;
use std::sync::Arc;

use helve::catalog::{McpServer, ServerStatus};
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

    fn status(&self, server: &str) -> ServerStatus;

    /// Disconnects them all, and returns once their processes are gone.
    fn shutdown(&self) -> BoxFuture<'_, ()>;
}

pub struct McpClientSetup {
    pub limits: Arc<Limits>,
    pub working_dir: PathBuf,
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

    fn status(&self, _: &str) -> ServerStatus {
        ServerStatus::Failed(self.reason.into())
    }

    fn shutdown(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}
