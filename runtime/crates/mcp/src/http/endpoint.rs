//! The checks that a request passes on its way to rmcp, in their order. They know nothing of a port or a path.

use std::error::Error as StdError;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{self, HeaderValue};
use http::request::Parts;
use http::{HeaderMap, Method, Request, Response, StatusCode};
use http_body::Body;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::Semaphore;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::body::{self, HttpBody};
use super::direct::DirectCalls;
use super::identify::{Identifier, OwnPort};
use super::session_calls;
use super::sessions::Sessions;
use super::sites::{self, Sites};
use super::verdict::{Identified, Refusal};
use crate::client::Client;
use crate::handler::Handler;
use crate::message::Outline;
use crate::size::{self, Oversize};
use crate::state::ServerState;

/// No call starts while the answers that clients have yet to read are as large as this many of the largest message.
const UNREAD_MESSAGES: usize = 8;
/// How long, once the server is closing, an open connection may still bring a request.
pub(super) const LAST_REQUESTS: Duration = Duration::from_secs(1);
/// The methods that run an extension's code.
const CALLS: [&str; 4] = ["tools/call", "resources/read", "prompts/get", "completion/complete"];

pub(super) type BoxError = Box<dyn StdError + Send + Sync>;

pub(super) struct Endpoint {
    pub(super) state: Arc<ServerState>,
    protocol: StreamableHttpService<Handler, LocalSessionManager>,
    direct: DirectCalls,
    sites: Sites,
    identifier: Identifier,
    sessions: Sessions,
    calls: Arc<Semaphore>,
    /// One for each request, until its response has ended.
    requests: Arc<Semaphore>,
    unread_bytes: Arc<AtomicUsize>,
    _ends_sessions: DropGuard,
}

fn permits(count: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(count.min(u32::MAX as usize).min(Semaphore::MAX_PERMITS)))
}

impl Endpoint {
    pub(super) fn new(state: Arc<ServerState>, port: Option<OwnPort>) -> Self {
        let identifier = Identifier::new(&state, port.as_ref());
        let OwnPort { mut hosts, mut origins, .. } = port.unwrap_or_default();
        hosts.extend_from_slice(&state.access.hosts);
        origins.extend_from_slice(&state.access.origins);
        #[cfg(feature = "jwt")]
        hosts.extend(identifier.oauth.as_ref().and_then(|oauth| oauth.host()));

        let limits = state.agent.limits();
        let sessions_end = CancellationToken::new();
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_max_request_body_bytes(limits.message_bytes)
            .with_cancellation_token(sessions_end.clone());
        let (sessions, calls) = (Sessions::new(state.access.has_users()), permits(limits.calls_in_flight));
        let (shared, client, turns) = (state.clone(), Client::Other(identifier.shared()), calls.clone());
        let handler = move || Ok(Handler::new(shared.clone(), client.clone(), Some(turns.clone())));
        Self {
            protocol: StreamableHttpService::new(handler, sessions.manager.clone(), config),
            direct: DirectCalls::new(state.clone(), calls.clone()),
            sites: Sites::new(hosts.iter().map(String::as_str), origins.iter().map(String::as_str)),
            identifier,
            sessions,
            calls,
            requests: permits(limits.connections),
            unread_bytes: Arc::default(),
            _ends_sessions: sessions_end.drop_guard(),
            state,
        }
    }

    /// Whether it has protected-resource metadata to serve.
    pub(super) fn has_metadata(&self) -> bool {
        self.state.access.has_oauth()
    }

    /// Waits until no call is under way.
    pub(super) async fn calls_ended(&self) {
        let all = u32::try_from(self.state.agent.limits().calls_in_flight).unwrap_or(u32::MAX);
        drop(self.calls.acquire_many(all).await);
    }

    pub(super) async fn respond<B>(&self, request: Request<B>) -> Response<HttpBody>
    where
        B: Body<Error: Into<BoxError>>,
    {
        let (head, body) = request.into_parts();
        if head.uri.path().ends_with("/health") && matches!(head.method, Method::GET | Method::HEAD) {
            return self.health();
        }
        if !self.sites.allow(&head) {
            return body::text(StatusCode::FORBIDDEN, self.how_to_allow_sites());
        }
        let origin = head.headers.get(header::ORIGIN).cloned();
        let mut response = self.admit(head, body).await.unwrap_or_else(|refusal| *refusal);
        if let Some(origin) = origin {
            sites::share_with(origin, response.headers_mut());
        }
        response
    }

    fn health(&self) -> Response<HttpBody> {
        if self.state.closing.is_cancelled() {
            return body::text(StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
        }
        let has_failed =
            |extension: &helve_core::agent::ExtensionInfo| extension.is_enabled() && !extension.is_active();
        if self.state.offers().whole.is_empty() && self.state.agent.extensions().iter().any(has_failed) {
            // Anyone can ask, so the reason is only in the log.
            return body::text(
                StatusCode::SERVICE_UNAVAILABLE,
                "not ready: an extension is inactive, and nothing is served\n",
            );
        }
        body::text(StatusCode::OK, "ok\n")
    }

    fn how_to_allow_sites(&self) -> &'static str {
        if self.state.has_command_line {
            "this Host or Origin isn't allowed; the server's `--allow-host` and `--allow-origin` add to them"
        } else {
            "this Host or Origin isn't allowed; the server's `allow_host` and `allow_origin` add to them"
        }
    }

    async fn admit<B: Body<Error: Into<BoxError>>>(&self, head: Parts, body: B) -> Result<Response<HttpBody>, Refusal> {
        if head.method == Method::OPTIONS && head.headers.contains_key(header::ORIGIN) {
            return Ok(sites::preflight(&head.headers));
        }
        #[cfg(feature = "jwt")]
        if let Some(metadata) = self.identifier.oauth.as_ref().and_then(|oauth| oauth.metadata_for(&self.state, &head))
        {
            return Ok(metadata);
        }
        let permit = self.requests.clone().try_acquire_owned().map_err(|_| {
            let most = self.state.agent.limits().connections;
            body::busy(format!(
                "the server has {most} requests open; `limits.connections` in agent.json sets that limit"
            ))
        })?;
        let identified = self.identifier.identify(&self.state, &head).await?;
        // By the header where there is one, which spares the server the body.
        self.require_room(header_text(&head.headers, "mcp-method").unwrap_or_default())?;
        let message = self.read(body).await?;
        let mut response = self.pass_on(head, message, identified).await?;
        response.body_mut().hold(permit);
        response.body_mut().count_in(self.unread_bytes.clone());
        Ok(response)
    }

    fn require_room(&self, method: &str) -> Result<(), Refusal> {
        if CALLS.contains(&method) && self.calls.available_permits() == 0 {
            return Err(Box::new(body::busy(self.state.busy_message())));
        }
        Ok(())
    }

    async fn read<B: Body<Error: Into<BoxError>>>(&self, body: B) -> Result<Bytes, Refusal> {
        let limits = self.state.agent.limits();
        let too_large = |oversize: Oversize| body::text(StatusCode::PAYLOAD_TOO_LARGE, oversize.to_string());
        let message = tokio::select! {
            biased;
            read = Limited::new(body, limits.message_bytes).collect() => match read {
                Ok(pieces) => pieces.to_bytes(),
                Err(error) if error.is::<LengthLimitError>() => Err(too_large(Oversize::Bytes { most: limits.message_bytes }))?,
                Err(_) => Err(body::text(StatusCode::BAD_REQUEST, "the request's body broke off"))?,
            },
            () = tokio::time::sleep(limits.request_time) => {
                let reason = "the request's body took too long; `limits.request_time` in agent.json sets that limit";
                Err(body::text(StatusCode::REQUEST_TIMEOUT, reason))?
            }
            () = async { self.state.closing.cancelled().await; tokio::time::sleep(LAST_REQUESTS).await } => {
                Err(body::busy("the server is stopping"))?
            }
        };
        size::check_values(&message, limits).map_err(too_large)?;
        Ok(message)
    }

    async fn pass_on(
        &self,
        mut head: Parts,
        message: Bytes,
        identified: Identified,
    ) -> Result<Response<HttpBody>, Refusal> {
        let Identified { identity, lasts } = identified;
        let limits = self.state.agent.limits();
        let outline = Outline::of(&message);
        #[cfg(feature = "jwt")]
        if let Some(oauth) = &self.identifier.oauth {
            oauth.require_scopes(&self.state, &identity, &outline)?;
        }
        let most_unread = limits.message_bytes.saturating_mul(UNREAD_MESSAGES);
        if CALLS.contains(&&*outline.method) && self.unread_bytes.load(Ordering::Relaxed) > most_unread {
            Err(body::busy("clients have yet to read too many of the server's answers"))?;
        }
        if let Some(call) = self.direct.accept(&head, &message) {
            return Ok(self.direct.answer(call, Client::Other(identity)).await);
        }
        let opens_session = outline.method == "initialize" && !head.headers.contains_key(HEADER_SESSION_ID);
        if opens_session && let Some(reason) = self.sessions.why_full(identity.participant()).await {
            Err(body::busy(reason))?;
        }
        // Another's session is as good as none.
        if header_text(&head.headers, HEADER_SESSION_ID)
            .is_some_and(|id| self.sessions.is_foreign(id, identity.participant()))
        {
            Err(body::text(StatusCode::NOT_FOUND, "Not Found: Session not found"))?;
        }
        let client = Client::Other(identity.clone());
        if let Some(response) = session_calls::start(&self.sessions.manager, &head, &message, client, limits).await {
            return Ok(response);
        }
        let is_standing = head.method == Method::GET;
        let ends_session = head.method == Method::DELETE;
        let is_subscription = outline.method == "subscriptions/listen";
        spell_out_accept(&mut head.headers);
        if let Some(arguments) = outline.argument_text(limits) {
            head.extensions.insert(arguments);
        }
        head.extensions.insert(Client::Other(identity.clone()));
        let message = outline.with_arguments_for_null(&message).map_or_else(|| message.clone(), Bytes::from);

        let mut response =
            Box::pin(self.protocol.handle(Request::from_parts(head, Full::new(message)))).await.map(HttpBody::of);
        if opens_session && let Some(session) = header_text(response.headers(), HEADER_SESSION_ID) {
            self.sessions.opened(session, identity.participant());
        }
        if ends_session && response.status() == StatusCode::ACCEPTED {
            // It has ended by now, and the official Python client takes rmcp's 202 for a failure.
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        if is_standing {
            // The stream that a client keeps open for news would hold up a shutdown for ever.
            let closing = self.state.closing.clone();
            response
                .body_mut()
                .end_at(async move { closing.run_until_cancelled(expiry(lasts)).await.unwrap_or_default() });
        } else if is_subscription {
            response.body_mut().end_at(expiry(lasts));
        }
        Ok(response)
    }
}

/// Nobody hears news for longer than their token is good.
fn expiry(lasts: Option<Duration>) -> impl Future<Output = ()> {
    let timer = lasts.map(tokio::time::sleep);
    async move {
        match timer {
            Some(timer) => timer.await,
            None => std::future::pending().await,
        }
    }
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// rmcp wants both types named. A client that takes anything, or doesn't say, takes those too.
fn spell_out_accept(headers: &mut HeaderMap) {
    let ranges =
        headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok()).flat_map(|list| list.split(','));
    let covered = |range: &str| match range.split(';').next().unwrap_or_default().trim() {
        "*/*" => Some("application/json, text/event-stream"),
        "application/*" => Some("application/json"),
        "text/*" => Some("text/event-stream"),
        _ => None,
    };
    let mut added: Vec<&'static str> = ranges.filter_map(covered).collect();
    if !headers.contains_key(header::ACCEPT) {
        added.extend(covered("*/*"));
    }
    for types in added {
        headers.append(header::ACCEPT, HeaderValue::from_static(types));
    }
}
