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
pub(crate) struct Options {
    pub(crate) folder: Option<PathBuf>,
    pub(crate) working_dir: PathBuf,
    pub(crate) purpose: Purpose,
    pub(crate) settings: Option<Value>,
    pub(crate) capabilities: Option<Value>,
    pub(crate) configs: HashMap<String, Value>,
    pub(crate) secrets: HashMap<String, Value>,
    pub(crate) mode: Option<Mode>,
    pub(crate) model: Option<String>,
    pub(crate) account: Option<String>,
    pub(crate) base_url: Option<String>,
    pub(crate) plugins: Vec<PathBuf>,
    pub(crate) user_plugins: bool,
    pub(crate) owner: String,
    pub(crate) assume_yes: bool,
    /// The folder was found rather than named, so it is reloaded only while it stays trusted.
    pub(crate) needs_trust: bool,
}

impl Options {
    pub(super) fn document(
        &self,
        file: &str,
        given: Option<&Value>,
        limits: &Limits,
    ) -> Result<Option<Document>, String> {
        match (given, &self.folder) {
            (Some(value), _) => Ok(Some(Document::from_value(&format!("{file} (given in code)"), value.clone()))),
            (None, Some(folder)) => Document::read(&folder.join(file), limits),
            (None, None) => Ok(None),
        }
    }
}
