//! The routes `/mcp` and `/health`, which know nothing of the port that they are served on.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use futures_util::StreamExt;
use helve_core::ids;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

use crate::argument_text::ArgumentText;
use crate::handler::Handler;
use crate::size::{self, Oversize};
use crate::state::ServerState;

/// Only clients of 2025-11-25 and earlier have sessions. One ends after five idle minutes.
const MOST_SESSIONS: usize = 1024;

/// What a request must have to be let in.
pub(super) struct Admission {
    pub(super) token: Option<String>,
    pub(super) hosts: Vec<String>,
    pub(super) origins: Vec<String>,
}

struct Endpoint {
    state: Arc<ServerState>,
    protocol: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// A digest, so that comparing gives away no length.
    token_digest: Option<String>,
}

pub(super) fn routes(state: Arc<ServerState>, admission: Admission, sessions_end: CancellationToken) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(admission.hosts)
        .with_allowed_origins(admission.origins)
        .with_json_response(true)
        .with_max_request_body_bytes(state.agent.limits().message_bytes)
        .with_cancellation_token(sessions_end);
    let sessions = Arc::new(LocalSessionManager::default());
    let shared = state.clone();
    let protocol = StreamableHttpService::new(move || Ok(Handler::new(shared.clone())), sessions.clone(), config);
    let endpoint = Endpoint { state, protocol, sessions, token_digest: admission.token.map(ids::sha256_hex) };
    Router::new().route("/mcp", any(mcp)).route("/health", get(health)).with_state(Arc::new(endpoint))
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Endpoint {
    fn is_authenticated(&self, headers: &HeaderMap) -> bool {
        let Some(expected) = &self.token_digest else { return true };
        let given = match header_text(headers, "authorization").and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim(),
            _ => "",
        };
        expected.as_bytes().ct_eq(ids::sha256_hex(given).as_bytes()).into()
    }

    /// Judged by the headers where they allow it, so that the status can send a load balancer to another replica.
    async fn why_busy(&self, method: &Method, headers: &HeaderMap) -> Option<String> {
        match header_text(headers, "mcp-method") {
            Some("tools/call") if self.state.is_full() => Some(self.state.busy_message()),
            None | Some("initialize") if method == Method::POST && header_text(headers, "mcp-session-id").is_none() => {
                let open = self.sessions.sessions.read().await.len();
                (open >= MOST_SESSIONS).then(|| format!("the server has {MOST_SESSIONS} sessions open"))
            }
            _ => None,
        }
    }

    /// The request with its body read whole.
    async fn within_limits(&self, request: Request) -> Result<Request, Oversize> {
        let limits = self.state.agent.limits();
        let most = limits.message_bytes;
        let (mut head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, most).await.map_err(|_| Oversize::Bytes { most })?;
        size::check_values(&body, limits)?;
        if let Some(arguments) = ArgumentText::of_message(&body, limits) {
            head.extensions.insert(arguments);
        }
        Ok(Request::from_parts(head, Body::from(body)))
    }
}

async fn mcp(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    if !endpoint.is_authenticated(request.headers()) {
        let reason = "send the server's token as `Authorization: Bearer TOKEN`";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], reason).into_response();
    }
    if let Some(reason) = endpoint.why_busy(request.method(), request.headers()).await {
        return (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], reason).into_response();
    }
    let request = match endpoint.within_limits(request).await {
        Ok(request) => request,
        Err(oversize) => return (StatusCode::PAYLOAD_TOO_LARGE, oversize.to_string()).into_response(),
    };
    let is_standing = request.method() == Method::GET;
    let closing = &endpoint.state.closing;
    let mut response = endpoint.protocol.handle(request).await.map(Body::new);
    if response.status() == StatusCode::FORBIDDEN {
        let reason = "this Host or Origin isn't allowed; the server's `--allow-host` and `--allow-origin` add to them";
        response = (StatusCode::FORBIDDEN, reason).into_response();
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

async fn health(State(endpoint): State<Arc<Endpoint>>) -> Response {
    if endpoint.state.closing.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n").into_response()
    } else {
        (StatusCode::OK, "ok\n").into_response()
    }
}
