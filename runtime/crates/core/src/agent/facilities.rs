//! What an agent can have that is too heavy for a small server to build. `helve-runtime` supplies all of it.

use std::path::PathBuf;
use std::sync::Arc;

use helve::__private::{PluginSource, Shared};
use helve::BoxFuture;
use helve::catalog::{McpServer, Origin, Skill};

use super::mcp_client::{McpClient, McpClientSetup, NoMcpClient};
use super::{AgentCore, AgentFiles, Declared, Options};

/// Every method but [`mcp_client`](Self::mcp_client) and [`private_folders`](Self::private_folders) may block.
pub trait Facilities: Send + Sync + 'static {
    /// The skills, MCP servers and plugins on disk. After an error the servers in use are kept.
    fn discover(&self, agent: &AgentCore, files: &AgentFiles) -> helve::Result<Discovered>;

    fn load_plugin(&self, agent: &AgentCore, source: &PluginSource) -> helve::Result<FoundPlugin>;

    /// Reads the text of a `SKILL.md`.
    fn read_skill(&self, text: &str) -> helve::Result<Skill>;

    /// The names of the extensions that would be dropped in. Nothing is built or run.
    fn names_dropped_in(&self, _: &Options) -> Vec<String> {
        Vec::new()
    }

    /// Those extensions, each built if it has to be. One that hasn't changed is the same `Arc` as before.
    ///
    /// It fails if it can't tell which there are, as one of them may be a guard.
    fn drop_in<'a>(
        &'a self,
        _: &'a Arc<AgentCore>,
        _: &'a AgentFiles,
    ) -> BoxFuture<'a, helve::Result<Vec<Arc<Declared>>>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// Gives up any build, as the agent is closing.
    fn abandon(&self) {}

    /// Fails if the agent's folder needs trust that it doesn't have now.
    fn check_trust(&self, agent: &AgentCore) -> helve::Result<()>;

    /// Folders outside the agent's own that file tools must never reach.
    fn private_folders(&self) -> Vec<PathBuf>;

    fn mcp_client(&self, setup: McpClientSetup) -> Box<dyn McpClient>;
}

#[derive(Default)]
pub struct Discovered {
    pub items: Vec<(Origin, Shared)>,
    pub warnings: Vec<String>,
    /// Those of the warnings that say why an MCP server is left out.
    pub skipped_servers: Vec<String>,
    /// False if there is surely no extension to drop in.
    pub may_drop_in: bool,
}

/// What a plugin holds.
pub struct FoundPlugin {
    pub name: String,
    pub skills: Vec<Skill>,
    pub servers: Vec<McpServer>,
    /// Its templates and sub-agents.
    pub others: Vec<Shared>,
    /// What was left out, each by name and with its reason.
    pub skipped: Vec<String>,
}

/// Skills and servers as items for the catalogs.
pub fn items_of(origin: Origin, skills: Vec<Skill>, servers: Vec<McpServer>) -> impl Iterator<Item = (Origin, Shared)> {
    let skills = skills.into_iter().map(|skill| Arc::new(skill) as Shared);
    let servers = servers.into_iter().map(|server| Arc::new(server) as Shared);
    skills.chain(servers).map(move |item| (origin.clone(), item))
}

/// The facilities of a program that has only its linked extensions.
pub struct LinkedOnly;

impl Facilities for LinkedOnly {
    fn discover(&self, _: &AgentCore, _: &AgentFiles) -> helve::Result<Discovered> {
        Ok(Discovered::default())
    }

    fn load_plugin(&self, _: &AgentCore, _: &PluginSource) -> helve::Result<FoundPlugin> {
        Err("this program can't load plugins; build it on helve-runtime".into())
    }

    fn read_skill(&self, text: &str) -> helve::Result<Skill> {
        Ok(super::plain_skill::read(text)?)
    }

    fn check_trust(&self, _: &AgentCore) -> helve::Result<()> {
        Ok(())
    }

    fn private_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn mcp_client(&self, _: McpClientSetup) -> Box<dyn McpClient> {
        Box::new(NoMcpClient { reason: "this program has no MCP client; build it on helve-runtime" })
    }
}
