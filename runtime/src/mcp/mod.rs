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

mod approval;
mod boxed;
mod caller;
mod content;
mod handler;
#[cfg(feature = "http")]
mod http;
mod lines;
mod offer;
mod size;
mod streams;
mod transport;

use std::sync::Arc;

use parking_lot::RwLock;
use rmcp::model::{Implementation, RequestStateCodec};
use rmcp::service::ServerInitializeError;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{Agent, Error, ErrorKind};
use boxed::Boxed;
use handler::Handler;
use helve_core::ids;
#[cfg(feature = "http")]
pub use http::Http;
use offer::{Choice, Offer};
pub use streams::Streams;

/// An agent as an MCP server.
#[must_use]
pub struct Server {
    agent: Agent,
    identity: Implementation,
    choice: Choice,
    key: Option<String>,
}

impl Server {
    /// A server that tells clients this name and version.
    pub fn new(agent: Agent, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { agent, identity: Implementation::new(name, version), choice: Choice::default(), key: None }
    }

    /// Also serves the built-in and imported tools whose names match, where `*` stands for any text.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.choice.included.push(pattern.into());
        self
    }

    /// Serves a read-only tool's result as a resource. Each `{name}` in the address is an argument.
    pub fn resource(mut self, uri: impl Into<String>, tool: impl Into<String>) -> Self {
        self.choice.resources.push((uri.into(), tool.into()));
        self
    }

    /// Serves a read-only tool's result as a prompt of the same name and arguments.
    pub fn prompt(mut self, tool: impl Into<String>) -> Self {
        self.choice.prompts.push(tool.into());
        self
    }

    /// The key, of at least 32 bytes, that seals requests for approval. Replicas must share one.
    /// Without it the process makes up its own.
    pub fn sealing_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Serves one client, who counts as the agent's owner, until its input ends or `stop` resolves.
    pub async fn serve(self, streams: Streams, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let served = self.prepare(None).await?;
        let transport = transport::Lines::start(streams, served.agent.limits(), served.closing.clone())
            .map_err(|error| ErrorKind::Failed.because(format!("can't start the MCP transport: {error}")))?;
        let serving = async {
            match rmcp::serve_server(Boxed(Handler::new(served.clone())), transport).await {
                Ok(service) => service.waiting().await.map(drop).map_err(|error| ErrorKind::Failed.because(error)),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(ErrorKind::Failed.because(format!("the MCP handshake failed: {error}"))),
            }
        };
        let closing = async {
            stop.await;
            served.closing.cancel();
            std::future::pending().await
        };
        tokio::select! {
            result = serving => result,
            never = closing => never,
        }
    }

    async fn prepare(self, participant: Option<&'static str>) -> Result<Arc<Served>, Error> {
        let Self { agent, identity, choice, key } = self;
        key.iter().for_each(|key| agent.core().linked.redactor.add(key));
        let seal = RequestStateCodec::try_new(key.unwrap_or_else(|| ids::random_id(32))).map_err(|_| {
            ErrorKind::Configuration.because("the sealing key needs at least 32 bytes; try `openssl rand -hex 32`")
        })?;
        if choice.may_include_imported() {
            agent.connect_servers().await;
        }
        let offer = Offer::of(&agent, &choice);
        choice.check(&offer).map_err(|reason| ErrorKind::Usage.because(reason))?;
        let most = agent.limits().calls_in_flight.min(Semaphore::MAX_PERMITS);
        let calls = participant.is_some().then(|| Semaphore::new(most));
        let (offer, closing) = (RwLock::new(Arc::new(offer)), CancellationToken::new());
        Ok(Arc::new(Served { agent, identity, choice, participant, seal, calls, offer, closing }))
    }
}

/// What all of a server's connections share.
struct Served {
    agent: Agent,
    identity: Implementation,
    choice: Choice,
    /// Who clients are, if not the owner.
    participant: Option<&'static str>,
    seal: RequestStateCodec,
    /// Only for clients that share the server. The stdio transport holds back its own requests.
    calls: Option<Semaphore>,
    offer: RwLock<Arc<Offer>>,
    /// Ends what could wait for ever (subscriptions, questions) and leaves calls to finish.
    closing: CancellationToken,
}

impl Served {
    fn offer(&self) -> Arc<Offer> {
        let known = self.offer.read().clone();
        if known.generation == self.agent.generation() {
            return known;
        }
        let fresh = Arc::new(Offer::of(&self.agent, &self.choice));
        *self.offer.write() = fresh.clone();
        fresh
    }
}
