//! The server as a tower service.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use helve::BoxFuture;
use http::{Request, Response};
use http_body::Body;

use super::body::HttpBody;
use super::endpoint::{BoxError, Endpoint};
use crate::agent::ServedAgent;
use crate::state::ServerState;

/// An MCP endpoint to mount at any path of an axum or hyper app. Clones are the same server.
///
/// It checks `Host` and `Origin`, limits the size of requests, the time to send their bodies and how many are open, and
/// answers `GET …/health`. The time for a request's head and TLS are the app's, which owns the connections.
///
/// ```no_run
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mcp = helve_mcp::Server::builder("memory", "1.2.0").allow_host("app.example").build().await?.service();
/// let app = axum::Router::new().nest_service("/api/mcp", mcp.clone());
/// let stop = async move {
///     let _ = tokio::signal::ctrl_c().await;
///     mcp.close().await;
/// };
/// axum::serve(tokio::net::TcpListener::bind("127.0.0.1:8080").await?, app).with_graceful_shutdown(stop).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct HttpService {
    endpoint: Arc<Endpoint>,
    /// `None` if whoever opened the agent closes it.
    to_close: Option<ServedAgent>,
}

impl HttpService {
    pub(crate) fn new(state: ServerState, to_close: Option<ServedAgent>) -> Self {
        Self { endpoint: Arc::new(Endpoint::new(Arc::new(state), None)), to_close }
    }

    /// Ends subscriptions, waits up to `limits.call_time` for the calls under way, and runs the extensions' `#[stop]`s.
    ///
    /// Call it as the app begins to shut down, as that would otherwise wait for the subscriptions' streams.
    pub async fn close(&self) {
        let state = &self.endpoint.state;
        state.closing.cancel();
        if tokio::time::timeout(state.agent.limits().call_time, self.endpoint.calls_ended()).await.is_err() {
            tracing::warn!("stopped with calls unanswered after `limits.call_time`");
        }
        if let Some(agent) = &self.to_close {
            agent.close().await;
        }
    }
}

impl<B> tower_service::Service<Request<B>> for HttpService
where
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<HttpBody>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let endpoint = self.endpoint.clone();
        Box::pin(async move { Ok(endpoint.respond(request).await) })
    }
}

impl std::fmt::Debug for HttpService {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpService").field("name", &self.endpoint.state.implementation.name).finish_non_exhaustive()
    }
}
