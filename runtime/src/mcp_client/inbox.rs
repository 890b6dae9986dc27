//! What a server says unasked: progress, questions and changes to its list.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use helve::{Call, Progress};
use parking_lot::Mutex;
use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientJsonRpcMessage, ElicitRequestParams, ElicitResult, GetExtensions, GetMeta,
    Implementation, JsonRpcMessage, ProgressNotificationParam, ProgressToken, RequestId, ServerJsonRpcMessage,
    ServerNotification,
};
use rmcp::service::{InboundStreamOrigin, RequestContext};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ErrorData, RoleClient};

use super::forms;

pub(super) type Announce = Arc<dyn Fn() + Send + Sync>;

pub(super) struct Inbox {
    pub(super) server: String,
    pub(super) announce: Announce,
    pub(super) closed: AtomicBool,
    calls: Mutex<Vec<Sent>>,
}

/// A request that was made for a call. It travels with the request as a `Weak<Call>`.
struct Sent {
    id: RequestId,
    token: Option<ProgressToken>,
    call: Weak<Call>,
}

impl Inbox {
    pub(super) fn new(server: &str, announce: Announce) -> Arc<Self> {
        Arc::new(Self { server: server.into(), announce, closed: AtomicBool::new(false), calls: Mutex::default() })
    }

    fn progress(&self, update: &ProgressNotificationParam) {
        let is_meant = |sent: &&Sent| sent.token.as_ref() == Some(&update.progress_token);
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
        let could_be = |sent: &&Sent| match origin {
            Some(InboundStreamOrigin::OutboundRequest(id)) => sent.id == *id,
            _ => true,
        };
        let mut calls: Vec<_> =
            self.calls.lock().iter().filter(could_be).filter_map(|sent| sent.call.upgrade()).collect();
        calls.pop().filter(|last| calls.iter().all(|other| other.participant() == last.participant()))
    }
}

impl ClientHandler for Inbox {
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

/// Shows the inbox each message in the order of arrival. rmcp handles notifications on tasks of
/// their own, where a call's result could overtake its progress or the news of a changed list.
pub(super) struct Watched<T>(pub(super) T, pub(super) Arc<Inbox>);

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
            let mut calls = self.1.calls.lock();
            calls.retain(|sent| sent.call.strong_count() > 0);
            calls.push(Sent { id: sent.id.clone(), token, call: call.clone() });
        }
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.0.receive().await;
        match &message {
            Some(JsonRpcMessage::Notification(news)) => match &news.notification {
                ServerNotification::ProgressNotification(update) => self.1.progress(&update.params),
                ServerNotification::ToolListChangedNotification(_) => (self.1.announce)(),
                _ => {}
            },
            Some(_) => {}
            None => self.1.closed.store(true, Ordering::Release),
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.0.close().await
    }
}
