//! `mcp`: serves the tools to MCP clients.

use std::io;
use std::path::Path;

use helve_core::command_line::program;
use helve_mcp::__private::{Description, KEY_VARIABLE, ResourceTool, Selection};
#[cfg(feature = "http")]
use helve_mcp::__private::{TOKEN_VARIABLE, WebOptions, parse_address};
use serde_json::{Value, json};

use super::exit::{Exit, Outcome};
use super::folder::Untrusted;
use super::setup::{Setup, print_warnings};
use super::{extensions, screen};
use crate::Purpose;
use crate::mcp::{Server, Streams};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[cfg(feature = "http")]
    #[command(flatten)]
    web: WebArguments,
    /// Print the entry to paste into an MCP client's settings
    #[arg(long)]
    print_config: bool,
    /// Also serve these built-in or imported tools, such as `read` or `mcp__git__*`; may be repeated
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Serve a read-only tool as a resource, such as `notes://{id}=notes_get`; may be repeated
    #[arg(long, value_name = "URI=TOOL")]
    resource: Vec<ResourceTool>,
    /// Serve a read-only tool as a prompt; may be repeated
    #[arg(long, value_name = "TOOL")]
    prompt: Vec<String>,
}

#[cfg(feature = "http")]
#[derive(clap::Args)]
#[group(skip)]
struct WebArguments {
    /// Serve streamable HTTP at /mcp on this port of loopback, or at HOST:PORT (which needs HELVE_MCP_TOKEN)
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    http: Option<std::net::SocketAddr>,
    /// Accept this name in the Host header; may be repeated
    #[arg(long, value_name = "HOST", requires = "http")]
    allow_host: Vec<String>,
    /// Accept this Origin header; may be repeated
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    allow_origin: Vec<String>,
    /// Serve HTTP to the holders of this OAuth issuer's JWTs, each as a user of their own
    #[cfg(feature = "jwt")]
    #[arg(long, value_name = "URL", requires_all = ["http", "audience"])]
    issuer: Option<String>,
    /// The address at which clients reach /mcp, which their tokens must be for
    #[cfg(feature = "jwt")]
    #[arg(long, value_name = "URL", requires = "issuer")]
    audience: Option<String>,
}

pub(super) async fn run(setup: &Setup, arguments: Arguments) -> Outcome {
    let selection = Selection { included: arguments.include, resources: arguments.resource, prompts: arguments.prompt };
    let description = description(setup, selection);
    #[cfg(feature = "http")]
    if let Some(address) = arguments.web.http {
        let description = arguments.web.added_to(description);
        let (hosts, origins) = (arguments.web.allow_host, arguments.web.allow_origin);
        let (token, has_users) = (setup.host.env(TOKEN_VARIABLE), description.access.has_users());
        let web = WebOptions { address, hosts, origins, token, has_users };
        if arguments.print_config {
            print_entry(web.entry());
            return Ok(());
        }
        let http = web.bind()?;
        let server = server(setup, description, Untrusted::Stop).await?;
        let stop = setup.signals.first_signal();
        screen::note(web.announcement(&http));
        return Ok(server.serve_http(http, stop).await?);
    }
    if arguments.print_config {
        print_entry(stdio_entry(setup, &description.selection)?);
        return Ok(());
    }
    let streams = Streams::claim_stdio()?;
    // A client starts it in whichever folder it has open, and nobody is there to be asked.
    let server = server(setup, description, Untrusted::Skip).await?;
    Ok(server.serve(streams, setup.signals.first_signal()).await?)
}

/// The variables to keep from child processes. Other commands leave the token, as `mcp.json` may name it.
#[cfg(feature = "http")]
pub(super) fn secret_variables() -> &'static [&'static str] {
    let serves_http = std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"--http"));
    if serves_http { &[KEY_VARIABLE, TOKEN_VARIABLE] } else { &[KEY_VARIABLE] }
}

#[cfg(feature = "http")]
impl WebArguments {
    #[cfg_attr(not(feature = "jwt"), expect(unused_mut, reason = "only OAuth adds to it"))]
    fn added_to(&self, mut description: Description) -> Description {
        #[cfg(feature = "jwt")]
        if let Some((issuer, audience)) = self.issuer.clone().zip(self.audience.clone()) {
            description.access.oauth(issuer, audience);
        }
        description
    }
}

fn description(setup: &Setup, selection: Selection) -> Description {
    Description {
        name: program::name(),
        version: setup.host.version().unwrap_or("unknown").to_owned(),
        selection,
        sealing_key: setup.host.env(KEY_VARIABLE),
        has_command_line: true,
        ..Description::default()
    }
}

async fn server(setup: &Setup, description: Description, untrusted: Untrusted) -> Result<Server, Exit> {
    let agent = setup.open_with(&setup.options, Purpose::LongRunning, untrusted).await?;
    print_warnings(&agent);
    for problem in extensions::problems(&agent) {
        screen::warn(problem);
    }
    Ok(Server::described(agent, description))
}

fn print_entry(entry: Value) {
    screen::json(&json!({ "mcpServers": { program::name(): entry } }));
}

fn stdio_entry(setup: &Setup, selection: &Selection) -> io::Result<Value> {
    let options = &setup.options;
    let mut words = [vec!["mcp".to_owned()], options.to_words()?, selection.to_words()].concat();
    words.extend(options.yes.then(|| "--yes".to_owned()));
    if options.agent.is_none() && Path::new(".helve").is_dir() {
        screen::note("A client may start the server in another folder; add `--agent .helve` to keep this agent.");
    }
    helve_mcp::__private::stdio_entry(&words)
}
