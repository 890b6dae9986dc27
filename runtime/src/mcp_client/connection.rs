//! The requests that are made over one connection to a server.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::{Args, Call, Output};
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, GetExtensions, InputRequest, InputResponses,
    ListToolsRequest, PaginatedRequestParams, ServerResult, SubscriptionFilter,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, Subscription};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::error::ServerError;
use super::handler::Handler;
use super::{forms, results};

const MOST_PAGES: usize = 1000;
/// How often one call may come back asking for input.
const MOST_ROUNDS: u32 = 10;
/// The wait for something that a working server does at once.
pub(super) const BRIEFLY: Duration = Duration::from_secs(2);

/// The side of a connection that calls share.
pub(super) struct Connection {
    peer: Peer<RoleClient>,
    handler: Arc<Handler>,
    requests: TaskTracker,
}

impl Connection {
    pub(super) fn new(peer: Peer<RoleClient>, handler: Arc<Handler>) -> Self {
        Self { peer, handler, requests: TaskTracker::new() }
    }

    /// Waits until no request is under way.
    pub(super) async fn drain(&self) {
        self.requests.close();
        self.requests.wait().await;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.handler.closed.load(Ordering::Acquire)
            || self.handler.session_lost.is_cancelled()
            || self.peer.is_transport_closed()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.requests.is_empty()
    }

    /// Every page of the list, as JSON, so that one malformed tool doesn't spoil the others.
    pub(super) async fn list(&self) -> Result<Vec<Value>, ServerError> {
        let (mut tools, mut seen, mut cursor) = (Vec::new(), HashSet::new(), None);
        loop {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let mut page = match self.request(request.into()).await {
                Ok(page) => serde_json::to_value(page).unwrap_or_default(),
                Err(_) if self.peer.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) => break,
                Err(reason) => return Err(reason),
            };
            tools.append(page.get_mut("tools").and_then(Value::as_array_mut).ok_or(ServerError::NoList)?);
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            let Some(next) = &cursor else { break };
            if !seen.insert(next.clone()) || seen.len() == MOST_PAGES {
                let server = &self.handler.server;
                tracing::warn!("the MCP server `{server}` pages its tools without end; stopped at {}", tools.len());
                break;
            }
        }
        Ok(tools)
    }

    pub(super) async fn call(&self, tool: &str, args: Args, call: Call) -> Result<Output, ServerError> {
        let (call, _busy) = (Arc::new(call), self.requests.token());
        let mut params = CallToolRequestParams::new(tool.to_owned()).with_arguments(args);
        for round in 0..MOST_ROUNDS {
            let mut request = ClientRequest::from(CallToolRequest::new(params.clone()));
            request.extensions_mut().insert(Arc::downgrade(&call));
            let wanted = match self.request(request).await? {
                ServerResult::CallToolResult(result) => {
                    return results::output(&serde_json::to_value(result).unwrap_or_default());
                }
                ServerResult::CustomResult(result) => return results::output(&result.0),
                ServerResult::InputRequiredResult(wanted) => wanted,
                ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => return Ok(Output::new()),
                _ => return Err(ServerError::NoResult),
            };
            let mut answers = InputResponses::new();
            for (key, question) in wanted.input_requests.unwrap_or_default() {
                let InputRequest::Elicitation(form) = question else {
                    return Err(ServerError::NotOffered);
                };
                let answer = forms::fill(&self.handler.server, &form.params, Some(call.ui())).await;
                answers.insert(key, serde_json::to_value(answer).unwrap_or_default());
            }
            if answers.is_empty() {
                sleep(Duration::from_millis(50) * round).await;
            }
            params.input_responses = (!answers.is_empty()).then_some(answers);
            params.request_state = wanted.request_state;
        }
        Err(ServerError::EndlessQuestions { rounds: MOST_ROUNDS })
    }

    async fn request(&self, request: ClientRequest) -> Result<ServerResult, ServerError> {
        let handle = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
        let mut request = OpenRequest { handle: Some(handle), token: self.requests.token() };
        Ok(request.answer().await?)
    }

    /// Since 2026-07-28 a server announces changes only to those who ask.
    pub(super) fn needs_listener(&self) -> bool {
        self.peer.peer_info().is_some_and(|info| {
            let announces = info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
            announces && !info.protocol_version.has_initialize()
        })
    }

    pub(super) async fn subscribe(&self) -> Option<Subscription> {
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        timeout(BRIEFLY, self.peer.listen(filter)).await.ok()?.ok()
    }

    /// Keeps a subscription open. The handler has seen each notification before it arrives here.
    pub(super) async fn listen(self: Arc<Self>, mut subscription: Option<Subscription>) {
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
                (self.handler.announce)();
            }
        }
    }
}

/// A request that the server is told to forget if nobody waits for it any more.
struct OpenRequest {
    /// None once it is answered.
    handle: Option<RequestHandle<RoleClient>>,
    token: TaskTrackerToken,
}

impl OpenRequest {
    async fn answer(&mut self) -> Result<ServerResult, ServiceError> {
        let Some(handle) = &mut self.handle else { return Err(ServiceError::TransportClosed) };
        let answer = (&mut handle.rx).await;
        self.handle = None;
        answer.unwrap_or(Err(ServiceError::TransportClosed))
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let token = self.token.clone();
            runtime.spawn(async move {
                let _ = handle.cancel(Some("the call was cancelled or ran out of time".into())).await;
                drop(token);
            });
        }
    }
}
