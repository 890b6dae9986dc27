//! What a program says of itself before it has any settings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const VERSION: u64 = 1;
pub(crate) const MCP_VERSION: &str = "2025-11-25";
/// Its key among MCP's experimental capabilities.
pub(crate) const KEY: &str = "dev.helve/extension";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub(crate) version: u64,
    pub(crate) description: String,
    pub(crate) package: String,
    pub(crate) provides: Vec<String>,
    pub(crate) requires: Vec<String>,
    pub(crate) required: bool,
    /// The schemas of its settings.
    pub(crate) config: Option<Value>,
    pub(crate) secrets: Option<Value>,
    pub(crate) connect: bool,
    /// Texts by their files' names.
    pub(crate) manual: Option<BTreeMap<String, String>>,
    pub(crate) parts: Vec<Value>,
}
