//! A server in a build without the `mcp` feature: listed, with the reason why it can't be used.

use std::sync::Arc;

use helve::ToolDefinition;
use helve::catalog::{McpServer, ServerStatus};

pub(super) struct Link(McpServer);

impl Link {
    pub(super) fn new(server: McpServer, _: Arc<super::Shared>) -> Arc<Self> {
        Arc::new(Self(server))
    }

    pub(super) fn server(&self) -> &McpServer {
        &self.0
    }

    pub(super) fn status(&self) -> ServerStatus {
        ServerStatus::Failed("this program was built without the `mcp` feature of helve-runtime".into())
    }

    pub(super) fn tools(&self) -> Vec<(ToolDefinition, bool)> {
        Vec::new()
    }

    pub(super) async fn keep_connected(self: &Arc<Self>) {}

    pub(super) async fn connect(self: &Arc<Self>) {}

    pub(super) fn stop(&self) {}
}
