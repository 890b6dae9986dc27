use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// An MCP server whose tools the agent uses.
///
/// ```
/// let git = helve::catalog::McpServer::stdio("git", "mcp-server-git").with_args(["--repository", "."]);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct McpServer {
    name: String,
    command: Option<String>,
    args: Vec<String>,
    env: Vec<(String, String)>,
    cwd: Option<PathBuf>,
    url: Option<String>,
    headers: Vec<(String, String)>,
    timeout: Option<Duration>,
    call_timeout: Option<Duration>,
    oauth: OAuthClient,
    is_deferred: bool,
    is_enabled: bool,
    trusts_hints: bool,
}

opaque_debug!(McpServer, name);

impl McpServer {
    /// A server that the agent starts, and speaks to over its standard streams.
    pub fn stdio(name: impl Into<String>, command: impl Into<String>) -> Self {
        Self { name: name.into(), command: Some(command.into()), is_enabled: true, ..Self::default() }
    }

    /// A server that speaks streamable HTTP.
    pub fn http(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self { name: name.into(), url: Some(url.into()), is_enabled: true, ..Self::default() }
    }

    properties! {
        /// The middle part of its tools' names.
        text name;
        /// The program, for a stdio server.
        maybe_text command;
        /// The program's arguments.
        list args / with_args: String;
        /// What it gets beside a minimal environment.
        list env / with_env: (String, String);
        /// Where it runs, unless in the working folder.
        maybe cwd / with_cwd: PathBuf;
        /// The address, for an HTTP server.
        maybe_text url;
        /// HTTP headers for every request.
        list headers / with_headers: (String, String);
        /// How long connecting and each call may take, unless the agent's limits apply.
        maybe_copy timeout / with_timeout: Duration;
        /// How long one call may take, in the place of [`timeout`](Self::timeout).
        maybe_copy call_timeout / with_call_timeout: Duration;
        /// How a login introduces this program to the server's issuer.
        value oauth / with_oauth: OAuthClient;
        /// Whether its tools are [deferred](crate::ToolDefinition::is_deferred).
        copy is_deferred / with_deferred: bool;
        /// Whether it is used.
        copy is_enabled / with_enabled: bool;
        /// Whether it is believed when it says that a tool is read-only.
        copy trusts_hints / with_trust_hints: bool;
    }
}

/// The OAuth client that logs in to an [`McpServer`]. By default it registers itself with the server's issuer.
///
/// ```
/// use helve::catalog::{McpServer, OAuthClient};
///
/// let client = OAuthClient::default().with_id("my-agent").with_callback_port(8976);
/// let issues = McpServer::http("issues", "https://mcp.example/mcp").with_oauth(client);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct OAuthClient {
    id: Option<String>,
    secret: Option<String>,
    metadata_url: Option<String>,
    scopes: Vec<String>,
    callback_port: Option<u16>,
}

opaque_debug!(OAuthClient, id);

impl OAuthClient {
    properties! {
        /// The id of a client that was registered beforehand.
        maybe_text id / with_id;
        /// That client's secret.
        maybe_text secret / with_secret;
        /// The address of a client ID metadata document, for issuers that take one.
        maybe_text metadata_url / with_metadata_url;
        /// The scopes to ask for, in the place of those that the server names.
        list scopes / with_scopes: String;
        /// The port of loopback that the `login` command listens on, unless any will do.
        maybe_copy callback_port / with_callback_port: u16;
    }
}

/// Where the connection to an [`McpServer`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerStatus {
    /// Nothing needs it at the moment.
    Idle,
    /// It is being started or reached.
    Connecting,
    /// It is in use.
    Connected,
    /// It couldn't be used, for this reason.
    Failed(String),
    /// It is switched off.
    Disabled,
}

impl fmt::Display for ServerStatus {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Idle => f.write_str("idle"),
            Self::Connecting => f.write_str("connecting"),
            Self::Connected => f.write_str("connected"),
            Self::Failed(reason) => write!(f, "failed: {reason}"),
            Self::Disabled => f.write_str("disabled"),
        }
    }
}
