//! What the whole runtime gives an agent beyond its linked extensions: dropped-in ones, plugins, skills, trust and the MCP client.

mod discovery;
mod instruction_files;
mod trusted_folder;

use std::path::PathBuf;
use std::sync::Arc;

use helve::__private::PluginSource;
use helve::BoxFuture;
use helve::catalog::Skill;
use helve_core::agent::{
    AgentCore, AgentFiles, Declared, Discovered, Facilities, FoundPlugin, McpClient, McpClientSetup, Options,
};
#[cfg(feature = "cli")]
pub(crate) use {
    discovery::{SHARED_SKILLS, plugin_folders},
    trusted_folder::configured_commands,
};

use crate::dropped_in::{self, DroppedIns, places};

#[derive(Default)]
pub(crate) struct AllFacilities {
    pub(crate) dropped_in: DroppedIns,
}

impl Facilities for AllFacilities {
    fn discover(&self, agent: &AgentCore, files: &AgentFiles) -> helve::Result<Discovered> {
        Ok(discovery::discover(agent, files)?)
    }

    fn load_plugin(&self, agent: &AgentCore, source: &PluginSource) -> helve::Result<FoundPlugin> {
        Ok(discovery::load_plugin(agent, source)?.into())
    }

    fn read_skill(&self, text: &str) -> helve::Result<Skill> {
        Ok(crate::plugins::parse_skill(text)?)
    }

    fn names_dropped_in(&self, options: &Options) -> Vec<String> {
        places::of(options).places.into_iter().map(|place| place.name).collect()
    }

    fn drop_in<'a>(
        &'a self,
        agent: &'a Arc<AgentCore>,
        files: &'a AgentFiles,
    ) -> BoxFuture<'a, helve::Result<Vec<Arc<Declared>>>> {
        Box::pin(self.dropped_in.load(agent, files))
    }

    fn abandon(&self) {
        self.dropped_in.abandon();
    }

    fn check_trust(&self, agent: &AgentCore) -> helve::Result<()> {
        Ok(trusted_folder::check_trust(agent)?)
    }

    fn private_folders(&self) -> Vec<PathBuf> {
        [crate::trust::record_path(), places::users_parent(), dropped_in::cache_root()].into_iter().flatten().collect()
    }

    #[cfg(feature = "mcp")]
    fn mcp_client(&self, setup: McpClientSetup) -> Box<dyn McpClient> {
        Box::new(crate::mcp_client::Servers::new(setup))
    }

    #[cfg(not(feature = "mcp"))]
    fn mcp_client(&self, _: McpClientSetup) -> Box<dyn McpClient> {
        let reason = "this program was built without the `mcp` feature of helve-runtime";
        Box::new(helve_core::agent::NoMcpClient { reason })
    }
}
