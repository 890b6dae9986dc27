//! What an agent reads from plain files: skills, templates, sub-agents, `mcp.json`, and plugins that bundle them.

mod confined;
mod embedded;
mod error;
mod folder;
mod foreign;
mod front_matter;
mod manifest;
mod markdown_files;
mod packaged;
mod plugin;
mod servers;
mod skills;
mod sub_agents;
mod surroundings;
mod templates;

pub(crate) use confined::inside;
pub(crate) use embedded::load_embedded;
pub(crate) use error::{Note, PluginError};
pub(crate) use folder::{folders_in, load_folder};
pub(crate) use foreign::listed_servers as foreign_servers;
pub(crate) use markdown_files::Plain;
pub(crate) use plugin::{Found, Plugin};
pub(crate) use servers::servers_in;
pub(crate) use skills::{parse_skill, skills_in};
pub(crate) use surroundings::Surroundings;
pub(crate) use templates::filled;
