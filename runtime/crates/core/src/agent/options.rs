//! What a host says of an agent in code.

use std::collections::HashMap;
use std::path::PathBuf;

use helve::Mode;
use serde_json::Value;

use crate::Limits;
use crate::settings::Document;

/// What an agent is opened for, which decides how much of its extensions' life takes place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To be looked at: nothing is created on disk, and `#[start]` doesn't run.
    Listing,
    /// For one call or run: no background task runs, and settings aren't watched.
    Single,
    /// To stay open.
    #[default]
    LongRunning,
}

/// What the host says in code. It wins over the folder.
#[derive(Clone, Default)]
pub struct Options {
    pub folder: Option<PathBuf>,
    pub working_dir: PathBuf,
    pub purpose: Purpose,
    pub settings: Option<Value>,
    pub capabilities: Option<Value>,
    pub configs: HashMap<String, Value>,
    pub secrets: HashMap<String, Value>,
    pub mode: Option<Mode>,
    pub model: Option<String>,
    pub account: Option<String>,
    pub base_url: Option<String>,
    pub plugins: Vec<PathBuf>,
    pub user_plugins: bool,
    pub owner: String,
    pub assume_yes: bool,
    /// The folder was found rather than named, so it is reloaded only while it stays trusted.
    pub needs_trust: bool,
}

impl Options {
    pub fn document(&self, file: &str, given: Option<&Value>, limits: &Limits) -> Result<Option<Document>, String> {
        match (given, &self.folder) {
            (Some(value), _) => Ok(Some(Document::from_value(&format!("{file} (given in code)"), value.clone()))),
            (None, Some(folder)) => Document::read(&folder.join(file), limits),
            (None, None) => Ok(None),
        }
    }
}
