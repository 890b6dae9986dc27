//! The requests that are made over one connection to a server.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::{Call, Failure, Output};
use helve_core::trace::{self, TraceParent};
use rmcp::model::{
    ClientRequest, ErrorCode, GetExtensions, GetMeta, InputRequest, InputResponses, ServerResult, SubscriptionFilter,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, Subscription};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Instrument;

use super::asked::{Asked, List, Round};
use super::error::ServerError;
use super::forms;
use super::handler::Handler;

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

    /// Whether the server has said that it has such a list.
    pub(super) fn offers(&self, list: List) -> bool {
        self.peer.peer_info().is_none_or(|info| match list {
            List::Tools => info.capabilities.tools.is_some(),
            List::Resources | List::ResourceTemplates => info.capabilities.resources.is_some(),
            List::Prompts => info.capabilities.prompts.is_some(),
        })
    }

    pub(super) fn offers_completions(&self) -> bool {
        self.peer.peer_info().is_some_and(|info| info.capabilities.completions.is_some())
    }

    pub(super) fn instructions(&self) -> Option<String> {
        self.peer.peer_info()?.instructions.clone().filter(|text| !text.trim().is_empty())
    }

    /// Every page of a list, as JSON, so that one malformed item doesn't spoil the others.
    pub(super) async fn list(&self, list: List) -> Result<Vec<Value>, ServerError> {
        let (mut items, mut seen, mut cursor) = (Vec::new(), HashSet::new(), None);
        loop {
            let mut page = match self.request(list.request(cursor)).await {
                Ok(page) => serde_json::to_value(page).unwrap_or_default(),
                Err(reason) if !self.offers(list) && !reason.wants_login() => break,
                Err(reason) => return Err(reason),
            };
            items.append(page.get_mut(list.key()).and_then(Value::as_array_mut).ok_or(ServerError::NoList)?);
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            let Some(next) = &cursor else { break };
            if !seen.insert(next.clone()) || seen.len() == MOST_PAGES {
                let (server, what) = (&self.handler.server, list.key());
                tracing::warn!("the MCP server `{server}` pages its {what} without end; stopped at {}", items.len());
                break;
            }
        }
        Ok(items)
    }

    pub(super) async fn ask(&self, asked: &Asked, call: Call) -> Result<Output, ServerError> {
        let span = asked.span();
        let answer = self.ask_in_rounds(asked, call, TraceParent::of(&span)).instrument(span.clone()).await;
        match &answer {
            Ok(output) if output.is_error() => trace::fail(&span, "tool_error"),
            Ok(_) => {}
            Err(_) => trace::fail(&span, "_OTHER"),
        }
        answer
    }

    async fn ask_in_rounds(
        &self,
        asked: &Asked,
        call: Call,
        trace: Option<TraceParent>,
    ) -> Result<Output, ServerError> {
        let (call, _busy) = (Arc::new(call), self.requests.token());
        let mut next = Round::default();
        for round in 0..MOST_ROUNDS {
            let mut request = asked.request(next);
            request.extensions_mut().insert(Arc::downgrade(&call));
            if let Some(TraceParent { parent, state }) = &trace {
                request.get_meta_mut().set_traceparent(parent);
                if let Some(state) = state {
                    request.get_meta_mut().set_tracestate(state);
                }
            }
            let wanted = match self.request(request).await {
                Ok(ServerResult::InputRequiredResult(wanted)) => wanted,
                Ok(ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_)) => return Ok(Output::new()),
                Ok(result) => return asked.output(&serde_json::to_value(result).unwrap_or_default()),
                // The code of an unknown address differs by version.
                Err(ServerError::Answered(error))
                    if matches!(asked, Asked::Resource { .. })
                        && [ErrorCode::RESOURCE_NOT_FOUND, ErrorCode::INVALID_PARAMS].contains(&error.code) =>
                {
                    return Ok(Output::error(error.message).with_failure(Failure::NotFound));
                }
                Err(error) => return Err(error),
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
            next = Round { responses: (!answers.is_empty()).then_some(answers), state: wanted.request_state };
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
        let has_sessions = self.peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize());
        !has_sessions && self.announced_lists() != SubscriptionFilter::default()
    }

    fn announced_lists(&self) -> SubscriptionFilter {
        let mut filter = SubscriptionFilter::default();
        if let Some(info) = self.peer.peer_info() {
            let announced = |says: Option<bool>| says.filter(|announces| *announces);
            filter.tools_list_changed = announced(info.capabilities.tools.as_ref().and_then(|it| it.list_changed));
            filter.prompts_list_changed = announced(info.capabilities.prompts.as_ref().and_then(|it| it.list_changed));
            filter.resources_list_changed =
                announced(info.capabilities.resources.as_ref().and_then(|it| it.list_changed));
        }
        filter
    }

    pub(super) async fn subscribe(&self) -> Option<Subscription> {
        let filter = self.announced_lists();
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
