//! An agent for each folder that the editor has open, with the editor's MCP servers.

use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema;
use helve::catalog::McpServer;

use crate::cli::exit::Exit;
use crate::cli::extensions;
use crate::cli::folder::{LOCAL, Untrusted, program_name};
use crate::cli::setup::{Setup, print_warnings};
use crate::{Agent, Purpose};

pub(super) struct Workspaces<'a> {
    setup: &'a Setup,
    open: Vec<Workspace>,
}

struct Workspace {
    folder: PathBuf,
    servers: Vec<schema::McpServer>,
    agent: Agent,
}

impl<'a> Workspaces<'a> {
    pub(super) fn new(setup: &'a Setup) -> Self {
        Self { setup, open: Vec::new() }
    }

    /// With `None` for the servers, any agent of that folder will do.
    pub(super) async fn agent(&mut self, folder: &Path, servers: Option<&[schema::McpServer]>) -> Result<Agent, Exit> {
        let fits = |open: &&Workspace| open.folder == folder && servers.is_none_or(|servers| open.servers == servers);
        if let Some(open) = self.open.iter().find(fits) {
            return Ok(open.agent.clone());
        }
        if !folder.is_absolute() || !folder.is_dir() {
            return Err(Exit::usage(format_args!(
                "`cwd` must be the absolute path of a folder, not {}",
                folder.display()
            )));
        }
        let servers = servers.unwrap_or_default();
        let builder = self.setup.builder(&self.setup.options, folder, Purpose::LongRunning, Untrusted::Skip).await?;
        let builder = builder.working_dir(folder).servers(servers.iter().map(server_of).collect::<Result<_, _>>()?);
        let agent = self.setup.keep(builder).await?;
        print_warnings(&agent);
        self.open.push(Workspace { folder: folder.to_owned(), servers: servers.to_vec(), agent: agent.clone() });
        Ok(agent)
    }

    /// What the person should hear before a session's first reply. An editor hides stderr.
    pub(super) fn problems(&self, agent: &Agent) -> Vec<String> {
        let mut problems = extensions::problems(agent);
        let local = agent.working_dir().join(LOCAL);
        if self.setup.options.agent.is_none() && local.is_dir() && agent.folder() != Some(&local) {
            let (local, program) = (local.display(), program_name());
            problems
                .push(format!("{local} is left out until you run `{program} trust` beside it, and start me again."));
        }
        problems
    }
}

fn server_of(server: &schema::McpServer) -> Result<McpServer, Exit> {
    match server {
        schema::McpServer::Stdio(server) => Ok(McpServer::stdio(&server.name, server.command.to_string_lossy())
            .with_args(&server.args)
            .with_env(server.env.iter().map(|variable| (variable.name.clone(), variable.value.clone())))),
        schema::McpServer::Http(server) => Ok(McpServer::http(&server.name, &server.url)
            .with_headers(server.headers.iter().map(|header| (header.name.clone(), header.value.clone())))),
        _ => Err(Exit::usage("an MCP server must use stdio or streamable HTTP")),
    }
}
