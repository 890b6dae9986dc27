//! Serves an agent's tools to MCP clients. The `mcp` subcommand is this, set up from its options.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use helve_runtime::{Host, mcp};
//!
//! // First, so that nothing an extension prints can reach the client.
//! let streams = mcp::Streams::claim_stdio()?;
//! let agent = Host::builder().build()?.agent().open().await?;
//! mcp::Server::new(agent, "notes", "1.2.0").serve(streams, std::future::pending()).await?;
//! # Ok(())
//! # }
//! ```
//!
//! A program that is only a server builds sooner on the crate `helve-mcp`, which does the serving here too.

use helve_mcp::__private::{Description, ResourceTool, of_open_agent};
#[cfg(feature = "jwt")]
pub use helve_mcp::Claims;
pub use helve_mcp::Streams;
#[cfg(feature = "http")]
pub use helve_mcp::{Http, HttpBody, HttpService};

#[cfg(feature = "http")]
pub use crate::mcp_client::Login;
use crate::{Agent, Error};

/// An agent as an MCP server.
///
/// It is `helve_mcp::Server` for an agent that is open already, so one process can serve sessions and MCP clients from
/// the same instances. The [module's page](self) serves stdio. This gives a service to mount in a web app:
///
/// ```
/// # #[cfg(feature = "jwt")]
/// # async fn example(agent: helve_runtime::Agent) -> Result<(), helve_runtime::Error> {
/// let server = helve_runtime::mcp::Server::new(agent, "orders", "1.0.0");
/// let service = server.oauth("https://login.example", "https://app.example/api/mcp").service().await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct Server {
    agent: Agent,
    description: Description,
}

impl Server {
    /// A server that tells clients this name and version.
    pub fn new(agent: Agent, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self::described(agent, Description { name: name.into(), version: version.into(), ..Description::default() })
    }

    pub(crate) fn described(agent: Agent, description: Description) -> Self {
        Self { agent, description }
    }

    /// Also serves the built-in and imported tools whose names match, where `*` stands for any text.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.description.selection.included.push(pattern.into());
        self
    }

    /// Serves a read-only tool's result as a resource. Each `{name}` in the address is an argument.
    pub fn resource(mut self, uri: impl Into<String>, tool: impl Into<String>) -> Self {
        self.description.selection.resources.push(ResourceTool { uri: uri.into(), tool: tool.into() });
        self
    }

    /// Serves a read-only tool's result as a prompt of the same name and arguments.
    pub fn prompt(mut self, tool: impl Into<String>) -> Self {
        self.description.selection.prompts.push(tool.into());
        self
    }

    /// The key, of at least 32 bytes, that seals questions and their answers. Replicas must share one.
    /// Without it the process makes up its own.
    pub fn sealing_key(mut self, key: impl Into<String>) -> Self {
        self.description.sealing_key = Some(key.into());
        self
    }

    /// Its name for people.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.description.title = Some(title.into());
        self
    }

    /// The address of its website.
    pub fn website(mut self, url: impl Into<String>) -> Self {
        self.description.website = Some(url.into());
        self
    }

    /// Adds an icon, by its `https:` or `data:` address.
    pub fn icon(mut self, url: impl Into<String>) -> Self {
        self.description.icons.push(url.into());
        self
    }

    /// Says whom each HTTP request is from, as [`helve_mcp::ServerBuilder::authenticate`] does.
    #[cfg(feature = "http")]
    pub fn authenticate<F>(mut self, identify: impl Fn(http::request::Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output: helve_mcp::Authenticated> + Send + 'static,
    {
        self.description.access.authenticate(identify);
        self
    }

    /// Makes it an OAuth resource server, as [`helve_mcp::ServerBuilder::oauth`] does.
    #[cfg(feature = "jwt")]
    pub fn oauth(mut self, issuer: impl Into<String>, audience: impl Into<String>) -> Self {
        self.description.access.oauth(issuer.into(), audience.into());
        self
    }

    /// Accepts this name in the `Host` header, beside the loopback names.
    #[cfg(feature = "http")]
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.description.access.hosts.push(host.into());
        self
    }

    /// Lets pages of this origin call it from a browser.
    #[cfg(feature = "http")]
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.description.access.origins.push(origin.into());
        self
    }

    /// Gives a tower service, to mount in an app that has its own port. Closing it leaves the agent open.
    #[cfg(feature = "http")]
    pub async fn service(self) -> Result<HttpService, Error> {
        Ok(of_open_agent(self.agent.owners_context(), self.description).await?.service())
    }

    /// Serves one client, who counts as the agent's owner, until its input ends or `stop` resolves.
    pub async fn serve(self, streams: Streams, stop: impl Future<Output = ()>) -> Result<(), Error> {
        of_open_agent(self.agent.owners_context(), self.description).await?.serve(streams, stop).await
    }

    /// Serves `/mcp` and `/health` until `stop` resolves, and then until the calls under way are answered.
    #[cfg(feature = "http")]
    pub async fn serve_http(self, http: Http, stop: impl Future<Output = ()>) -> Result<(), Error> {
        of_open_agent(self.agent.owners_context(), self.description).await?.serve_http(http, stop).await
    }
}
