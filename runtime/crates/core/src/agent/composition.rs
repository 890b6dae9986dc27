//! What an agent is made of at one moment.

use std::collections::HashMap;
use std::sync::Arc;

use super::declared::Declared;
use super::facilities::Discovered;
use super::settings::AgentFiles;
use super::slot::Slot;

/// All that a view is built from, besides what extensions register at run time and MCP servers offer.
#[derive(Clone, Default)]
pub(super) struct Composition {
    pub(super) settings: Arc<AgentFiles>,
    /// One for each extension of the host, in load order.
    pub(super) slots: Vec<Slot>,
    /// As they were last found. A slot may still run an earlier build.
    pub(super) dropped_in: Vec<Arc<Declared>>,
    pub(super) discovered: Arc<Discovered>,
    /// The account that each provider was switched to.
    pub(super) accounts: HashMap<String, String>,
}
