//! `mcp`: serves the tools to MCP clients.

use std::path::absolute;

use serde_json::json;

use super::exit::{Exit, Outcome};
use super::setup::Setup;
use super::{extensions, folder, screen};
use crate::Purpose;
use crate::mcp::{Server, Streams};

const KEY: &str = "HELVE_MCP_KEY";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[cfg(feature = "http")]
    #[command(flatten)]
    web: web::Options,
    /// Print the entry to paste into an MCP client's settings
    #[arg(long)]
    print_config: bool,
    /// Also serve these built-in or imported tools, such as `read` or `mcp__git__*`; may be repeated
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Serve a read-only tool as a resource, such as `notes://{id}=notes_get`; may be repeated
    #[arg(long, value_name = "URI=TOOL", value_parser = address_and_tool)]
    resource: Vec<(String, String)>,
    /// Serve a read-only tool as a prompt; may be repeated
    #[arg(long, value_name = "TOOL")]
    prompt: Vec<String>,
}

fn address_and_tool(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.rsplit_once('=').filter(|(uri, _)| uri.contains(':'));
    parts.map(|(uri, tool)| (uri.into(), tool.into())).ok_or("write it like `notes://{id}=notes_get`")
}

pub(super) async fn run(setup: &Setup, arguments: Arguments) -> Outcome {
    if arguments.print_config {
        screen::json(&json!({ "mcpServers": { folder::program_name(): entry(setup, &arguments)? } }));
        return Ok(());
    }
    #[cfg(feature = "http")]
    if let Some(http) = arguments.web.bind(setup)? {
        let server = server(setup, arguments).await?;
        let stop = setup.signals.first_signal();
        let terms = if setup.host.env(web::TOKEN).is_some() { "to holders of the token" } else { "with no token" };
        screen::note(format!("Serving MCP, {terms}, at http://{}/mcp", http.address()));
        return Ok(server.serve_http(http, stop).await?);
    }
    let streams = Streams::claim_stdio()?;
    let server = server(setup, arguments).await?;
    Ok(server.serve(streams, setup.signals.first_signal()).await?)
}

/// The variables to keep from child processes. Other commands leave the token, as `mcp.json` may name it.
#[cfg(feature = "http")]
pub(super) fn secret_variables() -> impl Iterator<Item = String> {
    let serves_http = std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"--http"));
    [KEY].into_iter().chain(serves_http.then_some(web::TOKEN)).map(String::from)
}

async fn server(setup: &Setup, arguments: Arguments) -> Result<Server, Exit> {
    let agent = setup.open(Purpose::LongRunning).await?;
    extensions::problems(&agent).iter().for_each(screen::warn);
    let mut server = Server::new(agent, folder::program_name(), setup.host.version().unwrap_or("unknown"));
    if let Some(key) = setup.host.env(KEY) {
        server = server.sealing_key(key);
    }
    server = arguments.include.into_iter().fold(server, Server::include);
    server = arguments.prompt.into_iter().fold(server, Server::prompt);
    Ok(arguments.resource.into_iter().fold(server, |server, (uri, tool)| server.resource(uri, tool)))
}

/// This command line as a client's settings spell it. Paths are absolute, as clients start servers anywhere.
fn entry(setup: &Setup, arguments: &Arguments) -> Result<serde_json::Value, Exit> {
    #[cfg(feature = "http")]
    if let Some(entry) = arguments.web.entry(setup) {
        return Ok(entry);
    }
    let options = &setup.options;
    let mut words = vec!["mcp".to_owned()];
    let mut add = |option: &str, value: String| words.extend([option.to_owned(), value]);
    if let Some(agent) = &options.agent {
        add("--agent", absolute(agent)?.display().to_string());
    }
    for plugin in &options.plugin {
        add("--plugin", absolute(plugin)?.display().to_string());
    }
    options.mode.iter().for_each(|mode| add("--mode", mode.name().into()));
    options.model.iter().for_each(|model| add("--model", model.clone()));
    options.account.iter().for_each(|account| add("--account", account.clone()));
    options.base_url.iter().for_each(|url| add("--base-url", url.clone()));
    arguments.include.iter().for_each(|pattern| add("--include", pattern.clone()));
    arguments.resource.iter().for_each(|(uri, tool)| add("--resource", format!("{uri}={tool}")));
    arguments.prompt.iter().for_each(|tool| add("--prompt", tool.clone()));
    words.extend(options.yes.then(|| "--yes".into()));
    if options.agent.is_none() && std::path::Path::new(".helve").is_dir() {
        screen::note("A client may start the server in another folder; add `--agent .helve` to keep this agent.");
    }
    Ok(json!({ "command": std::env::current_exe()?.display().to_string(), "args": words }))
}

#[cfg(feature = "http")]
mod web {
    use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

    use super::{Exit, Setup, json};
    use crate::mcp::Http;

    pub(super) const TOKEN: &str = "HELVE_MCP_TOKEN";

    #[derive(clap::Args)]
    #[group(skip)]
    pub(super) struct Options {
        /// Serve streamable HTTP at /mcp on this port of loopback, or at HOST:PORT (which needs HELVE_MCP_TOKEN)
        #[arg(long, value_name = "ADDR", value_parser = address)]
        http: Option<SocketAddr>,
        /// Accept this name in the Host header; may be repeated
        #[arg(long, value_name = "HOST", requires = "http")]
        allow_host: Vec<String>,
        /// Accept this Origin header; may be repeated
        #[arg(long, value_name = "ORIGIN", requires = "http")]
        allow_origin: Vec<String>,
    }

    fn address(text: &str) -> Result<SocketAddr, &'static str> {
        if let Ok(port) = text.trim_start_matches(':').parse() {
            return Ok((Ipv4Addr::LOCALHOST, port).into());
        }
        let found = text.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
        found.ok_or("write it like `8080`, `127.0.0.1:8080` or `[::1]:8080`")
    }

    impl Options {
        pub(super) fn bind(&self, setup: &Setup) -> Result<Option<Http>, Exit> {
            let Some(address) = self.http else { return Ok(None) };
            let http = Http::bind(address, setup.host.env(TOKEN)).map_err(|error| {
                let is_about_token = error.to_string().contains("token");
                if is_about_token { Exit::usage(format_args!("{error}; set {TOKEN}")) } else { error.into() }
            })?;
            let http = self.allow_host.iter().fold(http, Http::allow_host);
            Ok(Some(self.allow_origin.iter().fold(http, Http::allow_origin)))
        }

        pub(super) fn entry(&self, setup: &Setup) -> Option<serde_json::Value> {
            let mut address = self.http?;
            let needs_token = !address.ip().is_loopback() || setup.host.env(TOKEN).is_some();
            if address.ip().is_unspecified() {
                address.set_ip(Ipv4Addr::LOCALHOST.into());
            }
            let mut entry = json!({ "type": "http", "url": format!("http://{address}/mcp") });
            if needs_token {
                entry["headers"] = json!({ "Authorization": format!("Bearer ${{{TOKEN}}}") });
            }
            Some(entry)
        }
    }
}
