//! `catalog`: any of the agent's lists, with provenance.

use helve::catalog::{McpServer, ServerStatus};
use helve_core::text::shortened;

use super::exit::Outcome;
use super::screen;
use super::setup::Setup;
use super::table;
use crate::listing::{self, Kind, Listed};
use crate::{Agent, Purpose};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The catalog
    kind: Kind,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn list(setup: &Setup, Arguments { kind, json }: Arguments) -> Outcome {
    let agent = setup.open(Purpose::Listing).await?;
    match kind {
        Kind::Tools | Kind::Resources | Kind::Templates => connect_servers(&agent).await,
        Kind::McpServers => agent.connect_servers().await,
        _ => {}
    }
    let items = listing::items(&agent, kind);
    if json {
        screen::json(&items);
    } else if items.is_empty() {
        screen::note("This catalog is empty.");
    } else {
        table::print(&items.iter().map(row).collect::<Vec<_>>());
    }
    Ok(())
}

/// Connects the MCP servers, and says which of them couldn't be.
pub(super) async fn connect_servers(agent: &Agent) {
    if agent.catalog::<McpServer>().list().any(McpServer::is_enabled) {
        screen::set_live(&["Connecting to MCP servers…".to_owned()]);
    }
    agent.connect_servers().await;
    screen::set_live(&[]);
    screen::warn_of_each(server_problems(agent));
}

pub(super) fn server_problems(agent: &Agent) -> Vec<String> {
    let problem = |server: &McpServer| match agent.server_status(server.name()) {
        ServerStatus::Failed(reason) => Some(format!("the MCP server `{}` failed: {reason}", server.name())),
        ServerStatus::Connecting => {
            Some(format!("the MCP server `{}` has not answered yet (`limits.server_wait`)", server.name()))
        }
        _ => None,
    };
    agent.catalog::<McpServer>().list().filter_map(problem).collect()
}

fn row(item: &Listed) -> [String; 3] {
    let mut about = shortened(&screen::one_line(screen::summary(item.about())), 200).into_owned();
    let remarks = item.remarks();
    if !remarks.is_empty() {
        about += &format!(" [{}]", remarks.join("; "));
    }
    [item.id.clone(), item.origin.clone(), about]
}
