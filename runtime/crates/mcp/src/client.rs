//! Whom a request is from.

use helve::{Identity, ToolDefinition};

#[derive(Clone)]
pub(crate) enum Client {
    /// Whoever started a stdio server.
    Owner,
    /// Never the owner, whatever their name.
    Other(Identity),
}

impl Client {
    pub(crate) fn has_scope(&self, scope: &str) -> bool {
        match self {
            Self::Owner => true,
            Self::Other(identity) => identity.has_scope(scope),
        }
    }

    pub(crate) fn may_use(&self, tool: &ToolDefinition) -> bool {
        tool.scopes().iter().all(|scope| self.has_scope(scope))
    }

    /// What tells them from every other client.
    pub(crate) fn key(&self) -> String {
        match self {
            Self::Owner => "owner".to_owned(),
            Self::Other(identity) => format!("participant {}", identity.participant()),
        }
    }
}
