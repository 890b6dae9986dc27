//! What the whole runtime gives an agent beyond its linked extensions: plugins, skills, trust and the MCP client.

mod discovery;
mod trusted_folder;

use std::path::PathBuf;

use helve::__private::PluginSource;
use helve::catalog::Skill;
use helve_core::agent::{AgentCore, Discovered, Facilities, FoundPlugin, McpClient, McpClientSetup};
#[cfg(feature = "cli")]
pub(crate) use trusted_folder::configured_commands;

pub(crate) struct AllFacilities;

impl Facilities for AllFacilities {
    fn discover(&self, agent: &AgentCore) -> helve::Result<Discovered> {
        Ok(discovery::discover(agent)?)
    }

    fn load_plugin(&self, agent: &AgentCore, source: &PluginSource) -> helve::Result<FoundPlugin> {
        Ok(discovery::load_plugin(agent, source)?.into())
    }

    fn read_skill(&self, text: &str) -> helve::Result<Skill> {
        Ok(crate::plugins::parse_skill(text)?)
    }

    fn check_trust(&self, agent: &AgentCore) -> helve::Result<()> {
        Ok(trusted_folder::check_trust(agent)?)
    }

    fn private_folders(&self) -> Vec<PathBuf> {
        Vec::from_iter(crate::trust::record_path())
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
