//! Skills in the Agent Skills format, plugins in the Agent Plugins 1.0 format, and `mcp.json`.

mod confined;
mod embedded;
mod error;
mod folder;
mod manifest;
mod packaged;
mod plugin;
mod servers;
mod skills;

pub(crate) use embedded::load_embedded;
pub(crate) use error::{Note, PluginError};
pub(crate) use folder::load_folder;
pub(crate) use plugin::{Found, Plugin};
pub(crate) use servers::servers_in;
pub(crate) use skills::{parse_skill, skills_in};
