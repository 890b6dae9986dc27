//! What a host says of an agent in code.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;

use helve::Mode;
use helve::catalog::McpServer;
use serde_json::Value;

use super::facilities::Facilities;
use super::linked::Linked;
use crate::settings::{Document, SettingsError};
use crate::{Error, ErrorKind, Limits};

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
    /// Folders of extensions to drop in.
    pub extensions: Vec<PathBuf>,
    /// Whether to drop in those of the agent's folder, and with `user_plugins` the user's.
    pub finds_extensions: bool,
    /// Those of an editor. The folder's own win over them.
    pub servers: Vec<McpServer>,
    pub owner: String,
    pub assume_yes: bool,
    /// The folder was found rather than named, so it is reloaded only while it stays trusted.
    pub needs_trust: bool,
    /// It is opened on a thread that nothing else waits for, which is quicker to read its files than another would be.
    pub opens_in_place: bool,
}

impl Options {
    /// Makes the paths absolute. Fails if one is a file, or if settings are given for an extension that isn't there.
    pub fn settle(&mut self, linked: &Linked, facilities: &dyn Facilities) -> Result<(), Error> {
        for path in
            self.folder.iter_mut().chain([&mut self.working_dir]).chain(&mut self.plugins).chain(&mut self.extensions)
        {
            let unusable = |why: &dyn Display| ErrorKind::Configuration.because(format!("{}: {why}", path.display()));
            if path.is_file() {
                return Err(unusable(&"this is a file, and a folder is needed"));
            }
            *path = std::path::absolute(&*path).map_err(|error| unusable(&error))?;
        }
        let dropped_in = LazyCell::new(|| facilities.names_dropped_in(self));
        for name in self.configs.keys().chain(self.secrets.keys()) {
            match linked.find(name) {
                Err(why) if !dropped_in.contains(name) => return Err(ErrorKind::Configuration.because(why)),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn document(
        &self,
        file: &str,
        given: Option<&Value>,
        limits: &Limits,
    ) -> Result<Option<Document>, SettingsError> {
        match (given, &self.folder) {
            (Some(value), _) => Ok(Some(Document::from_value(&format!("{file} (given in code)"), value.clone()))),
            (None, Some(folder)) => Document::read(&folder.join(file), limits),
            (None, None) => Ok(None),
        }
    }
}
