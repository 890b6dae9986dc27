//! What a server says unasked: progress, questions and changes to its list.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use helve::{Call, Progress};
use parking_lot::Mutex;
use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientJsonRpcMessage, ClientNotification, ClientRequest, ElicitRequestParams,
    ElicitResult, ErrorCode, GetExtensions, GetMeta, Implementation, JsonRpcMessage, ProgressNotificationParam,
    ProgressToken, RequestId, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::{InboundStreamOrigin, RequestContext};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use tokio_util::sync::CancellationToken;

use super::forms;

/// Called when the server says that one of its lists has changed.
pub(super) type Announce = Arc<dyn Fn() + Send + Sync>;

pub(super) struct Handler {
    pub(super) server: String,
    pub(super) announce: Announce,
    pub(super) closed: AtomicBool,
    /// Cancelled when an HTTP server no longer takes the session's requests.
    pub(super) session_lost: CancellationToken,
    calls: Mutex<Vec<SentRequest>>,
}

/// A request that was made for a call. It travels with the request as a `Weak<Call>`.
struct SentRequest {
    id: RequestId,
    token: Option<ProgressToken>,
    call: Weak<Call>,
}

impl Handler {
    pub(super) fn new(server: &str, announce: Announce) -> Arc<Self> {
        Arc::new(Self {
            server: server.into(),
            announce,
            closed: AtomicBool::new(false),
            session_lost: CancellationToken::new(),
            calls: Mutex::default(),
        })
    }

    fn progress(&self, update: &ProgressNotificationParam) {
        let is_meant = |sent: &&SentRequest| sent.token.as_ref() == Some(&update.progress_token);
        let Some(call) = self.calls.lock().iter().find(is_meant).and_then(|sent| sent.call.upgrade()) else { return };
        let mut progress = update.message.as_deref().map_or_else(Progress::default, Progress::from);
        if let Some(total) = update.total {
            progress = progress.with_total(total);
        }
        call.progress(progress.with_done(update.progress));
    }

    /// The call that a question belongs to. Over stdio nothing says which it is, so one is chosen
    /// only if all that are under way belong to one person.
    fn asker(&self, origin: Option<&InboundStreamOrigin>) -> Option<Arc<Call>> {
        let could_be = |sent: &&SentRequest| match origin {
            Some(InboundStreamOrigin::OutboundRequest(id)) => sent.id == *id,
            _ => true,
        };
        let mut calls: Vec<_> =
            self.calls.lock().iter().filter(could_be).filter_map(|sent| sent.call.upgrade()).collect();
        calls.pop().filter(|last| calls.iter().all(|other| other.participant() == last.participant()))
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let capabilities = ClientCapabilities::builder().enable_elicitation().build();
        ClientConfig::new(capabilities, Implementation::new("helve", env!("CARGO_PKG_VERSION")))
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let ui = self.asker(context.extensions.get()).map(|call| call.ui());
        let answer = context.ct.run_until_cancelled(forms::fill(&self.server, &request, ui)).await;
        answer.ok_or_else(|| ErrorData::internal_error("the question was withdrawn", None))
    }
}

/// Shows the handler each message in the order of arrival. rmcp handles notifications on tasks of
/// their own, where a call's result could overtake its progress or the news of a changed list.
pub(super) struct Watched<T> {
    transport: T,
    handler: Arc<Handler>,
    /// The requests that wait for an answer, without subscriptions.
    unanswered: Vec<RequestId>,
}

impl<T> Watched<T> {
    pub(super) fn new(transport: T, handler: Arc<Handler>) -> Self {
        Self { transport, handler, unanswered: Vec::new() }
    }

    fn note_sent(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) if !matches!(sent.request, ClientRequest::SubscriptionsListenRequest(_)) => {
                self.unanswered.push(sent.id.clone());
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    self.unanswered.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
                }
            }
            _ => {}
        }
    }

    /// When either side can't parse a message, its id may be lost too. If only one request waits, that is the one.
    fn note_received(&mut self, message: &mut ServerJsonRpcMessage) {
        if let JsonRpcMessage::Error(failure) = message
            && failure.id.is_none()
        {
            match self.unanswered.as_slice() {
                [only] if failure.error.code == ErrorCode::PARSE_ERROR => failure.id = Some(only.clone()),
                _ => {
                    let (server, code) = (&self.handler.server, failure.error.code.0);
                    tracing::warn!("an error of the MCP server `{server}` names no request (code {code})");
                }
            }
        }
        if let Some(answered) = answered_id(message) {
            self.unanswered.retain(|id| id != answered);
        }
    }
}

/// The request that a message answers.
pub(super) fn answered_id(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(answer) => Some(&answer.id),
        JsonRpcMessage::Error(failure) => failure.id.as_ref(),
        _ => None,
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Watched<T> {
    type Error = T::Error;

    fn name() -> std::borrow::Cow<'static, str> {
        "MCP".into()
    }

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(sent) = &message
            && let Some(call) = sent.request.extensions().get::<Weak<Call>>()
        {
            let token = sent.request.get_meta().get_progress_token();
            let mut calls = self.handler.calls.lock();
            calls.retain(|sent| sent.call.strong_count() > 0);
            calls.push(SentRequest { id: sent.id.clone(), token, call: call.clone() });
        }
        self.note_sent(&message);
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let mut message = self.transport.receive().await;
        match &mut message {
            Some(JsonRpcMessage::Notification(news)) => match &news.notification {
                ServerNotification::ProgressNotification(update) => self.handler.progress(&update.params),
                ServerNotification::ToolListChangedNotification(_)
                | ServerNotification::ResourceListChangedNotification(_)
                | ServerNotification::PromptListChangedNotification(_) => (self.handler.announce)(),
                _ => {}
            },
            Some(other) => self.note_received(other),
            None => self.handler.closed.store(true, Ordering::Release),
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}
