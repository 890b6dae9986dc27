//! Tells a stdio server that ignores `server/discover` from one that is slow to start.

use std::time::Duration;

use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage, PingRequest, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};
use tokio::time::{Instant, timeout_at};

use super::handler::answered_id;

/// How long a server may be silent before it counts as an older one. It leaves time to join a run that waits.
pub(super) const LONGEST_SILENCE: Duration = Duration::from_secs(7);
const BEFORE_PING: Duration = Duration::from_millis(500);
/// A server may answer out of order.
const AFTER_PONG: Duration = Duration::from_secs(1);
const PING_ID: &str = "probe";

/// Sends a ping after a `server/discover` that has no answer yet. A server that answers only the ping has passed over
/// the request, so it is refused on the server's behalf and rmcp goes on to `initialize`.
pub(super) struct Probing<T> {
    transport: T,
    discovery: Option<Discovery>,
    /// The request whose answer would now come too late.
    given_up: Option<RequestId>,
}

struct Discovery {
    id: RequestId,
    /// None once the ping is sent.
    ping_at: Option<Instant>,
    give_up_at: Instant,
}

impl<T: Transport<RoleClient>> Probing<T> {
    pub(super) fn new(transport: T) -> Self {
        Self { transport, discovery: None, given_up: None }
    }

    /// Takes note of an answer, and says whether rmcp waits for it.
    fn is_awaited(&mut self, id: &RequestId) -> bool {
        if *id == ping_id() {
            if let Some(discovery) = &mut self.discovery {
                discovery.give_up_at = Instant::now() + AFTER_PONG;
            }
            return false;
        }
        self.discovery = None;
        self.given_up.as_ref() != Some(id)
    }

    /// Takes the next step against a silent server: first the ping, and then the refusal, which it returns.
    async fn on_silence(&mut self) -> Option<ServerJsonRpcMessage> {
        if self.discovery.as_mut()?.ping_at.take().is_some() {
            let ping = ClientRequest::PingRequest(PingRequest::default());
            // If the server has gone, the end of its output says so.
            let _ = self.transport.send(ClientJsonRpcMessage::request(ping, ping_id())).await;
            return None;
        }
        self.given_up = Some(self.discovery.take()?.id);
        let refusal = ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "no answer to `server/discover`", None);
        Some(ServerJsonRpcMessage::error(refusal, self.given_up.clone()))
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Probing<T> {
    type Error = T::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(sent) = &message {
            let now = Instant::now();
            self.discovery = matches!(sent.request, ClientRequest::DiscoverRequest(_)).then(|| Discovery {
                id: sent.id.clone(),
                ping_at: Some(now + BEFORE_PING),
                give_up_at: now + LONGEST_SILENCE,
            });
        }
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let deadline = self.discovery.as_ref().map(|discovery| discovery.ping_at.unwrap_or(discovery.give_up_at));
            let received = match deadline {
                Some(deadline) => timeout_at(deadline, self.transport.receive()).await,
                None => Ok(self.transport.receive().await),
            };
            if let Ok(message) = received {
                let message = message?;
                if answered_id(&message).is_none_or(|id| self.is_awaited(id)) {
                    return Some(message);
                }
            } else if let Some(refusal) = self.on_silence().await {
                return Some(refusal);
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}

fn ping_id() -> RequestId {
    RequestId::String(PING_ID.into())
}
