//! Streamable HTTP: who may connect, how much they may ask, and stopping without losing a call.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::serve::Listener;
use futures_util::StreamExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use super::{Handler, Served, Server, size};
use crate::{Error, ErrorKind};
use helve_core::ids;

/// Whom calls over HTTP are made for. Holding the token doesn't make a client the agent's owner.
const PARTICIPANT: &str = "mcp";
const SHORTEST_TOKEN: usize = 16;
/// Only clients of 2025-11-25 and earlier have sessions. One ends after five idle minutes.
const MOST_SESSIONS: usize = 1024;
/// How long, once the port is closed, an open connection may still bring a request.
const LAST_REQUESTS: Duration = Duration::from_secs(1);

/// Where and to whom a [`Server`] answers over HTTP.
#[must_use]
pub struct Http {
    listener: std::net::TcpListener,
    address: SocketAddr,
    token: Option<String>,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Http {
    /// Listens on an address. Any but a loopback address needs the token that clients must send as a bearer.
    pub fn bind(address: SocketAddr, token: Option<String>) -> Result<Self, Error> {
        let token = token.map(|token| token.trim().to_owned());
        let refusal = match &token {
            None if !address.ip().is_loopback() => Some(format!("listening on {address} needs a bearer token")),
            Some(token) if token.len() < SHORTEST_TOKEN => {
                Some(format!("the bearer token needs at least {SHORTEST_TOKEN} characters"))
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(ErrorKind::Configuration.because(refusal));
        }
        let bound = std::net::TcpListener::bind(address).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) =
            bound.map_err(|error| ErrorKind::Configuration.because(format!("can't listen on {address}: {error}")))?;
        let hosts = ["localhost", "127.0.0.1", "::1", &address.ip().to_string()].map(String::from).into();
        let origins =
            ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:{}", address.port())).into();
        Ok(Self { listener, address, token, hosts, origins })
    }

    /// The address that it listens on, with the port that was chosen if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Accepts this name in the `Host` header, beside the loopback names and the address itself.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Accepts requests that carry this `Origin`, such as `https://app.example:443`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }
}

impl Server {
    /// Serves `/mcp` and `/health` until `stop` resolves, and then until the calls under way are answered.
    pub async fn serve_http(self, http: Http, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let failed = |error: io::Error| ErrorKind::Failed.because(format!("can't serve HTTP: {error}"));
        let served = self.prepare(Some(PARTICIPANT)).await?;
        http.token.iter().for_each(|token| served.agent.core().linked.redactor.add(token));
        let sessions_end = CancellationToken::new();
        let _ends_sessions = sessions_end.clone().drop_guard();
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(http.hosts)
            .with_allowed_origins(http.origins)
            .with_json_response(true)
            .with_max_request_body_bytes(served.agent.limits().message_bytes)
            .with_cancellation_token(sessions_end);
        let (sessions, shared) = (Arc::new(LocalSessionManager::default()), served.clone());
        let protocol = StreamableHttpService::new(move || Ok(Handler::new(shared.clone())), sessions.clone(), config);
        let token = http.token.map(ids::sha256_hex);
        let door = Arc::new(Door { served: served.clone(), protocol, sessions, token });
        let routes = Router::new().route("/mcp", any(mcp)).route("/health", get(health)).with_state(door);

        let open = http.listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(http.listener));
        let closing = served.closing.clone();
        let port = Port { open: Some(open.map_err(failed)?), last: Vec::new(), address: http.address, closing };
        let closing = served.closing.clone();
        let serving = axum::serve(port, routes).with_graceful_shutdown(async move {
            closing.cancelled().await;
            tokio::time::sleep(LAST_REQUESTS).await;
        });
        let overdue = async {
            stop.await;
            served.closing.cancel();
            tokio::time::sleep(served.agent.limits().call_time.saturating_add(LAST_REQUESTS * 2)).await;
        };
        tokio::select! {
            result = serving => result.map_err(failed),
            () = overdue => Err(ErrorKind::Failed.because("stopped with requests unanswered after `limits.call_time`")),
        }
    }
}

struct Door {
    served: Arc<Served>,
    protocol: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// A digest, so that comparing gives away no length.
    token: Option<String>,
}

impl Door {
    async fn refusal(&self, method: &Method, headers: &header::HeaderMap) -> Option<Response> {
        let text_of = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let bearer = text_of("authorization").and_then(|value| value.split_once(' '));
        let given = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token);
        let is_wrong = |token: &String| token.as_bytes().ct_ne(ids::sha256_hex(given.trim()).as_bytes()).into();
        if self.token.as_ref().is_some_and(is_wrong) {
            let reason = "send the server's token as `Authorization: Bearer TOKEN`";
            return Some((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], reason).into_response());
        }
        // Told by status where the headers allow it, so that a load balancer can try another replica.
        let busy = match text_of("mcp-method") {
            Some("tools/call") if self.served.calls.as_ref().is_some_and(|calls| calls.available_permits() == 0) => {
                self.served.busy()
            }
            None | Some("initialize")
                if method == Method::POST
                    && text_of("mcp-session-id").is_none()
                    && self.sessions.sessions.read().await.len() >= MOST_SESSIONS =>
            {
                format!("the server has {MOST_SESSIONS} sessions open")
            }
            _ => return None,
        };
        Some((StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], busy).into_response())
    }
}

async fn mcp(State(door): State<Arc<Door>>, request: Request) -> Response {
    if let Some(refusal) = door.refusal(request.method(), request.headers()).await {
        return refusal;
    }
    let (is_standing, closing) = (request.method() == Method::GET, &door.served.closing);
    let ((head, body), limits) = (request.into_parts(), door.served.agent.limits());
    let Ok(body) = axum::body::to_bytes(body, limits.message_bytes).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, size::too_large(limits.message_bytes)).into_response();
    };
    if let Some(reason) = size::too_dense(&body, limits) {
        return (StatusCode::PAYLOAD_TOO_LARGE, reason).into_response();
    }
    let mut response = door.protocol.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new);
    let status = response.status();
    if status == StatusCode::FORBIDDEN {
        let reason = "this Host or Origin isn't allowed; the server's `--allow-host` and `--allow-origin` add to them";
        response = (status, reason).into_response();
    } else if is_standing {
        // The stream that a client keeps open for news would hold up a shutdown for ever.
        let end = closing.clone().cancelled_owned();
        response = response.map(|body| Body::from_stream(body.into_data_stream().take_until(end)));
    }
    if closing.is_cancelled() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn health(State(door): State<Arc<Door>>) -> (StatusCode, &'static str) {
    if door.served.closing.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

/// A listener that closes without dropping the connections in its queue. A proxy retries a refused
/// connection elsewhere, but not a POST that it has already sent.
struct Port {
    open: Option<TcpListener>,
    last: Vec<(std::net::TcpStream, SocketAddr)>,
    address: SocketAddr,
    closing: CancellationToken,
}

impl Listener for Port {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        if let Some(open) = &mut self.open
            && let Some((stream, peer)) = self.closing.run_until_cancelled(Listener::accept(open)).await
        {
            // Events are small writes, which would otherwise wait for each other's acknowledgement.
            let _ = stream.set_nodelay(true);
            return (stream, peer);
        }
        if let Some(Ok(listener)) = self.open.take().map(TcpListener::into_std) {
            self.last.extend(std::iter::from_fn(|| listener.accept().ok()));
        }
        while let Some((stream, peer)) = self.last.pop() {
            if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
                return (stream, peer);
            }
        }
        std::future::pending().await
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
