//! One connection to a server, in whichever era of the protocol it speaks. Every error here is a
//! phrase that follows the server's name.

use std::collections::HashSet;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::catalog::McpServer;
use helve::{Args, Call, Output};
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, GetExtensions, InputRequest, InputResponses,
    ListToolsRequest, PaginatedRequestParams, ProtocolVersion, ServerResult, SubscriptionFilter,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, PeerRequestOptions, RequestHandle, RunningServiceCancellationToken,
    Subscription, serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::child::Child;
use super::inbox::{Announce, Inbox, Watched};
use super::{Shared, forms, import};

const MOST_PAGES: usize = 1000;
/// How often one call may come back asking for input.
const MOST_ROUNDS: usize = 10;
/// The wait for something that a working server does at once.
const BRIEFLY: Duration = Duration::from_secs(2);

/// The side of a connection that calls share.
pub(super) struct Connection {
    peer: Peer<RoleClient>,
    inbox: Arc<Inbox>,
    requests: TaskTracker,
}

/// The side that owns it. Dropping this ends the connection and kills its process.
pub(super) struct Running {
    connection: Arc<Connection>,
    stop: Option<RunningServiceCancellationToken>,
    service: AbortOnDropHandle<()>,
    child: Option<Child>,
    listener: Option<AbortOnDropHandle<()>>,
}

impl Running {
    pub(super) async fn open(server: &McpServer, shared: &Shared, announce: Announce) -> Result<Self, String> {
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let mut running = match Self::attempt(server, shared, announce.clone(), either).await? {
            Ok(running) => running,
            // Some older servers exit, or answer oddly, when their first request isn't `initialize`.
            Err(_) => Self::attempt(server, shared, announce, ClientLifecycleMode::Initialize).await??,
        };
        let connection = running.connection();
        if connection.needs_listener() {
            let first = connection.subscribe().await;
            running.listener = Some(AbortOnDropHandle::new(tokio::spawn(connection.listen(first))));
        }
        Ok(running)
    }

    /// The outer error is one that another attempt can't mend.
    async fn attempt(
        server: &McpServer,
        shared: &Shared,
        announce: Announce,
        mode: ClientLifecycleMode,
    ) -> Result<Result<Self, String>, String> {
        let inbox = Inbox::new(server.name(), announce);
        let most = shared.limits.message_bytes;
        Ok(match server.command() {
            Some(program) => {
                let (child, output, input) = Child::start(server, program, shared)?;
                let pipes = AsyncRwTransport::new_client(output, input).with_max_line_length(most);
                Self::greet(pipes, inbox, mode, Some(child)).await
            }
            #[cfg(feature = "http")]
            None => Self::greet(over_http(server, most)?, inbox, mode, None).await,
            #[cfg(not(feature = "http"))]
            None => return Err("needs HTTP, and this program was built without the `http` feature".into()),
        })
    }

    async fn greet(
        transport: impl Transport<RoleClient> + 'static,
        inbox: Arc<Inbox>,
        mode: ClientLifecycleMode,
        mut child: Option<Child>,
    ) -> Result<Self, String> {
        let service = match serve_client_with_lifecycle(inbox.clone(), Watched(transport, inbox.clone()), mode).await {
            Ok(service) => service,
            Err(ClientInitializeError::JsonRpcError(error)) => return Err(format!("refused: {}", error.message)),
            Err(error) if error.is_authorization_required() => {
                return Err("wants authorisation (HTTP 401); check the entry's `headers`".into());
            }
            Err(error) => {
                let epitaph = if let Some(child) = &mut child { child.epitaph().await } else { None };
                return Err(epitaph.unwrap_or_else(|| match &error {
                    ClientInitializeError::TransportError { error, .. } => unreachable_because(&*error.error),
                    other => format!("failed the handshake: {other}"),
                }));
            }
        };
        let connection = Arc::new(Connection { peer: service.peer().clone(), inbox, requests: TaskTracker::new() });
        let stop = Some(service.cancellation_token());
        let service: JoinHandle<()> = tokio::spawn(async move { drop(service.waiting().await) });
        Ok(Self { connection, stop, service: AbortOnDropHandle::new(service), child, listener: None })
    }

    pub(super) fn connection(&self) -> Arc<Connection> {
        self.connection.clone()
    }

    pub(super) async fn until_lost(&mut self) -> String {
        let _ = (&mut self.service).await;
        self.stop = None;
        let epitaph = if let Some(child) = &mut self.child { child.epitaph().await } else { None };
        epitaph.unwrap_or_else(|| "closed the connection".into())
    }

    pub(super) async fn close(mut self) {
        self.listener = None;
        if let Some(stop) = self.stop {
            // The cancellations of abandoned calls go out first.
            self.connection.requests.close();
            let _ = timeout(BRIEFLY, self.connection.requests.wait()).await;
            stop.cancel();
            let _ = timeout(BRIEFLY, self.service).await;
        }
        if let Some(child) = self.child {
            child.end().await;
        }
    }
}

impl Connection {
    pub(super) fn is_closed(&self) -> bool {
        self.inbox.closed.load(Ordering::Acquire) || self.peer.is_transport_closed()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.requests.is_empty()
    }

    /// Every page of the list, as JSON, so that one malformed tool doesn't spoil the others.
    pub(super) async fn list(&self) -> Result<Vec<Value>, String> {
        let (mut tools, mut seen, mut cursor) = (Vec::new(), HashSet::new(), None);
        loop {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let mut page = match self.request(request.into()).await {
                Ok(page) => serde_json::to_value(page).unwrap_or_default(),
                Err(_) if self.peer.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) => break,
                Err(reason) => return Err(reason),
            };
            tools.append(page.get_mut("tools").and_then(Value::as_array_mut).ok_or("sent no list of tools")?);
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            let Some(next) = &cursor else { break };
            if !seen.insert(next.clone()) || seen.len() == MOST_PAGES {
                let server = &self.inbox.server;
                tracing::warn!("the MCP server `{server}` pages its tools without end; stopped at {}", tools.len());
                break;
            }
        }
        Ok(tools)
    }

    pub(super) async fn call(&self, tool: &str, args: Args, call: Call) -> Result<Output, String> {
        let (call, _busy) = (Arc::new(call), self.requests.token());
        let mut params = CallToolRequestParams::new(tool.to_owned()).with_arguments(args);
        for round in 0..MOST_ROUNDS {
            let mut request = ClientRequest::from(CallToolRequest::new(params.clone()));
            request.extensions_mut().insert(Arc::downgrade(&call));
            let wanted = match self.request(request).await? {
                ServerResult::CallToolResult(result) => return import::output(result),
                ServerResult::InputRequiredResult(wanted) => wanted,
                ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => return Ok(Output::new()),
                _ => return Err("sent something other than a tool's result".into()),
            };
            let mut answers = InputResponses::new();
            for (key, question) in wanted.input_requests.unwrap_or_default() {
                let InputRequest::Elicitation(form) = question else {
                    return Err("asked for sampling or roots, which this client doesn't offer".into());
                };
                let answer = forms::fill(&self.inbox.server, &form.params, Some(call.ui())).await;
                answers.insert(key, serde_json::to_value(answer).unwrap_or_default());
            }
            if answers.is_empty() {
                sleep(Duration::from_millis(50) * round as u32).await;
            }
            params.input_responses = (!answers.is_empty()).then_some(answers);
            params.request_state = wanted.request_state;
        }
        Err(format!("still wanted input after {MOST_ROUNDS} rounds"))
    }

    async fn request(&self, request: ClientRequest) -> Result<ServerResult, String> {
        let handle = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
        let mut pending = Pending(Some((handle.map_err(explained)?, self.requests.token())));
        pending.answer().await.map_err(explained)
    }

    /// Since 2026-07-28 a server announces changes only to those who ask.
    fn needs_listener(&self) -> bool {
        self.peer.peer_info().is_some_and(|info| {
            let announces = info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
            announces && !info.protocol_version.has_initialize()
        })
    }

    async fn subscribe(&self) -> Option<Subscription> {
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        timeout(BRIEFLY, self.peer.listen(filter)).await.ok()?.ok()
    }

    /// Keeps a subscription open. The inbox has seen each notification before it arrives here.
    async fn listen(self: Arc<Self>, mut subscription: Option<Subscription>) {
        let mut pause = BRIEFLY;
        loop {
            if let Some(open) = &mut subscription {
                while let Ok(Some(_)) = open.next().await {
                    pause = BRIEFLY;
                }
            }
            sleep(pause).await;
            pause = (pause * 2).min(BRIEFLY * 30);
            subscription = self.subscribe().await;
            if subscription.is_some() {
                (self.inbox.announce)();
            }
        }
    }
}

/// A request that the server is told to forget if nobody waits for it any more.
struct Pending(Option<(RequestHandle<RoleClient>, TaskTrackerToken)>);

impl Pending {
    async fn answer(&mut self) -> Result<ServerResult, ServiceError> {
        let Some((handle, _)) = &mut self.0 else { return Err(ServiceError::TransportClosed) };
        let answer = (&mut handle.rx).await;
        self.0 = None;
        answer.unwrap_or(Err(ServiceError::TransportClosed))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some((handle, token)), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                let _ = handle.cancel(Some("the call was cancelled or ran out of time".into())).await;
                drop(token);
            });
        }
    }
}

fn explained(error: ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => format!("answered with an error: {}", error.message),
        ServiceError::TransportClosed => {
            "went away before it answered, so the effects are unknown; the next call connects again".into()
        }
        ServiceError::TransportSend(error) => unreachable_because(&*error.error),
        ServiceError::ResponseTooLarge { max_line_length } => {
            format!("sent more than {max_line_length} bytes; `limits.message_bytes` in agent.json sets that limit")
        }
        other => format!("failed: {other}"),
    }
}

fn unreachable_because(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string);
    causes.fold("can't be reached".into(), |all, cause| if all.contains(&cause) { all } else { all + ": " + &cause })
}

#[cfg(feature = "http")]
fn over_http(server: &McpServer, most: usize) -> Result<impl Transport<RoleClient> + 'static, String> {
    use axum::http::{HeaderName, HeaderValue};
    use rmcp::transport::streamable_http_client::{StreamableHttpClientTransport, StreamableHttpClientTransportConfig};

    let url = server.url().and_then(|url| url::Url::parse(url).ok());
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or("needs an http:// or https:// `url`")?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in server.headers() {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(format!("has a header `{name}` whose name or value HTTP doesn't allow"));
        };
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    Ok(StreamableHttpClientTransport::from_config(config.max_sse_event_size(most).max_json_response_size(most)))
}
