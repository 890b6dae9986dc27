//! An extension that runs in a process of its own, as the rest of the agent sees it.

use std::path::Path;
use std::sync::Arc;

use helve::__private::{ContextInput, Contributed, Routine, Shared};
use helve::{BoxFuture, Connection};

use super::AgentCore;

/// One build of it, or what is remembered of the last good one.
pub trait DroppedIn: Send + Sync {
    /// Why it has no program now, if it has none.
    fn fault(&self) -> Option<&str>;
    /// What it declares, to look at.
    fn parts(&self) -> Vec<Contributed>;
    fn has_connect(&self) -> bool;
    /// The folders whose files become its program.
    fn sources(&self) -> Vec<&Path>;
    /// Its settings are JSON objects.
    fn start<'a>(&'a self, agent: &'a Arc<AgentCore>, input: ContextInput) -> BoxFuture<'a, helve::Result<Started>>;
    /// Creates an instance as for a listing, and drops it again.
    fn try_out<'a>(&'a self, agent: &'a Arc<AgentCore>, input: ContextInput) -> BoxFuture<'a, helve::Result<()>>;
    fn connect<'a>(
        &'a self,
        agent: &'a Arc<AgentCore>,
        input: ContextInput,
    ) -> BoxFuture<'a, helve::Result<Connection>>;
}

/// The value of its instance.
pub struct Started {
    pub parts: Vec<Contributed>,
    /// The tools that say `replaces`.
    pub replacing: Vec<Shared>,
    pub stop: Routine,
}
