use std::path::PathBuf;

use crate::__private::{EmbeddedFiles, PluginSource};

/// A folder in the Agent Plugins format, for [`Handle::load_plugin`](crate::Handle::load_plugin).
///
/// [`plugin!`](crate::plugin) makes one that is embedded in the crate.
///
/// ```
/// # fn load(handle: &helve::Handle) -> helve::Result<()> {
/// let report = handle.load_plugin(helve::catalog::Plugin::at("/opt/release-kit").with_servers(false))?;
/// println!("loaded {:?}, skipped {:?}", report.skills(), report.skipped());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Plugin {
    source: PluginSource,
    loads_servers: bool,
}

impl Plugin {
    /// The plugin in this folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { source: PluginSource::Folder(folder.into()), loads_servers: true }
    }

    properties! {
        /// Whether its MCP servers are loaded too.
        copy loads_servers / with_servers: bool;
    }

    #[doc(hidden)]
    #[inline]
    pub fn __embedded(files: EmbeddedFiles) -> Self {
        Self { source: PluginSource::Embedded(files), loads_servers: true }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __source(&self) -> &PluginSource {
        &self.source
    }
}

/// What was found in a plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluginReport {
    name: String,
    skills: Vec<String>,
    servers: Vec<String>,
    skipped: Vec<String>,
}

impl PluginReport {
    properties! {
        /// The plugin's name.
        text name;
        /// The skills that were loaded.
        list skills: String;
        /// The MCP servers that were loaded.
        list servers: String;
        /// What was left out, each by name and with its reason.
        list skipped: String;
    }

    #[doc(hidden)]
    #[inline]
    pub fn __new(name: String, skills: Vec<String>, servers: Vec<String>, skipped: Vec<String>) -> Self {
        Self { name, skills, servers, skipped }
    }
}
