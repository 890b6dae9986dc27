//! A server whose extensions are running, and the ways to serve it.

use std::sync::Arc;

use helve::Identity;
use helve_core::Error;
use helve_core::pipeline::Caller;
use tokio::io::DuplexStream;

use crate::agent::ServedAgent;
use crate::client::Client;
use crate::handler::Handler;
#[cfg(feature = "http")]
use crate::http::{self, Http, HttpService};
use crate::state::{Description, ServerState};
use crate::stdio::{self, StdioService, Streams};

/// Running extensions, ready to be served. [`Server::builder`] describes one.
///
/// When serving ends, the extensions' `#[stop]`s run.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// use helve_mcp::{Server, Streams};
///
/// // First, so that nothing an extension prints can reach the client.
/// let streams = Streams::claim_stdio()?;
/// let server = Server::builder("memory", "1.2.0").build().await?;
/// server.serve(streams, async { drop(tokio::signal::ctrl_c().await) }).await?;
/// # Ok(())
/// # }
/// ```
#[must_use = "a server does nothing until it is served"]
pub struct Server {
    state: ServerState,
    /// `None` if whoever opened the agent closes it.
    to_close: Option<ServedAgent>,
}

/// A server for an agent that stays open afterwards.
pub async fn of_open_agent(owner: Arc<Caller>, description: Description) -> Result<Server, Error> {
    Server::of_loaded(ServedAgent::of_owner(owner), description).await
}

/// Serves one client of this process until its stream ends. Without an identity it is the owner.
pub async fn serve_in_process(server: Server, identity: Option<Identity>, stream: DuplexStream) {
    let state = Arc::new(server.state);
    let _ends_subscriptions = state.closing.clone().drop_guard();
    let handler = Handler::new(state, identity.map_or(Client::Owner, Client::Other), None);
    if let Ok(running) = rmcp::serve_server(StdioService(Arc::new(handler)), stream).await {
        drop(running.waiting().await);
    }
}

impl Server {
    pub(crate) async fn of_loaded(agent: ServedAgent, description: Description) -> Result<Self, Error> {
        Ok(Self { state: ServerState::new(agent, description).await?, to_close: None })
    }

    /// Loads the agent, and closes it at the end, or now if the server can't start.
    pub(crate) async fn owning(agent: ServedAgent, description: Description) -> Result<Self, Error> {
        let started = async {
            agent.load().await?;
            ServerState::new(agent.clone(), description).await
        };
        match started.await {
            Ok(state) => Ok(Self { state, to_close: Some(agent) }),
            Err(error) => {
                agent.close().await;
                Err(error)
            }
        }
    }

    /// Serves one client, who counts as the owner, until its input ends or `stop` resolves.
    /// Calls under way then have five seconds to finish.
    pub async fn serve(self, streams: Streams, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let closing = self.state.closing.clone();
        let stopping = async {
            stop.await;
            closing.cancel();
            std::future::pending().await
        };
        let result = tokio::select! {
            result = stdio::serve(Arc::new(self.state), streams) => result,
            never = stopping => never,
        };
        if let Some(agent) = self.to_close {
            agent.close().await;
        }
        result
    }

    /// Gives a tower service, to mount in an app that has its own port.
    #[cfg(feature = "http")]
    pub fn service(self) -> HttpService {
        HttpService::new(self.state, self.to_close)
    }

    /// Serves `/mcp` and `/health` until `stop` resolves, and then until the calls under way are answered.
    ///
    /// Unless the server [tells them apart](crate::ServerBuilder::authenticate), every client is the participant `mcp`,
    /// who has no scopes. None is ever the owner.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), helve_mcp::Error> {
    /// use helve_mcp::{Http, Server};
    ///
    /// let http = Http::bind(([127, 0, 0, 1], 8080).into(), std::env::var("MEMORY_TOKEN").ok())?;
    /// Server::builder("memory", "1.2.0").build().await?.serve_http(http, std::future::pending()).await
    /// # }
    /// ```
    #[cfg(feature = "http")]
    pub async fn serve_http(self, http: Http, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let result = http::serve(Arc::new(self.state), http, stop).await;
        if let Some(agent) = self.to_close {
            agent.close().await;
        }
        result
    }
}
