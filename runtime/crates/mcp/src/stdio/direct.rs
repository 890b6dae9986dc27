//! Calls that go from the transport straight to the handler.
//!
//! rmcp's service loop spends more on passing a request and its answer along than the pipeline does on the call. The
//! handler is entered through rmcp's `Service` all the same, so each protocol version's rules apply as they do there.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures_util::{FutureExt, StreamExt, stream};
use helve::BoxFuture;
use parking_lot::Mutex;
use rmcp::model::{ClientRequest, JsonRpcMessage, RequestId, RequestMetaObject, ServerJsonRpcMessage};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer, Service};
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use super::outbox::Outbox;
use super::service::StdioService;
use crate::handler::Handler;
use crate::message::context_for;

pub(super) struct DirectCalls {
    service: StdioService,
    outbox: Arc<Outbox>,
    /// The client, once rmcp has settled the protocol version with it.
    peer: OnceLock<Peer<RoleServer>>,
    running: Mutex<HashMap<RequestId, CancellationToken>>,
    to_drive: mpsc::UnboundedSender<BoxFuture<'static, ()>>,
    /// Only the transport waits for this.
    ended: Notify,
}

impl DirectCalls {
    pub(super) fn new(service: StdioService, outbox: Arc<Outbox>) -> Self {
        let (to_drive, calls) = mpsc::unbounded_channel();
        tokio::spawn(drive(calls));
        Self { service, outbox, peer: OnceLock::new(), running: Mutex::default(), to_drive, ended: Notify::new() }
    }

    pub(super) fn connect(&self, peer: Peer<RoleServer>) {
        let _ = self.peer.set(peer);
    }

    /// The client, if this request can be made directly. Progress needs rmcp's loop to stop it at a cancellation.
    pub(super) fn peer_for(&self, request: &ClientRequest) -> Option<Peer<RoleServer>> {
        let ClientRequest::CallToolRequest(call) = request else { return None };
        let meta = call.extensions.get::<RequestMetaObject>();
        if meta.is_some_and(|meta| meta.get_progress_token().is_some()) {
            return None;
        }
        self.peer.get().cloned()
    }

    pub(super) fn start(self: &Arc<Self>, id: RequestId, mut request: ClientRequest, peer: Peer<RoleServer>) {
        let context = context_for(id.clone(), &mut request, peer);
        let cancel = context.ct.clone();
        self.running.lock().insert(id.clone(), cancel.clone());
        let _ = self.to_drive.send(Box::pin(self.clone().answer(id, cancel, request, context)));
    }

    async fn answer(
        self: Arc<Self>,
        id: RequestId,
        cancel: CancellationToken,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) {
        let is_first = {
            let answer = match Handler::handle_request(&self.service.0, request, context).await {
                Ok(result) => JsonRpcMessage::response(result, id.clone()),
                Err(error) => JsonRpcMessage::error(error, Some(id.clone())),
            };
            self.finish(&id, &cancel, &answer)
        };
        if is_first {
            // The answers that are ready now join this one, and the writer is woken once for them all.
            tokio::task::yield_now().await;
            self.outbox.wake_writer();
        }
    }

    /// Adds the answer to the outbox unless the call was cancelled, and says whether the writer has yet to be woken.
    fn finish(&self, id: &RequestId, cancel: &CancellationToken, answer: &ServerJsonRpcMessage) -> bool {
        // Under one lock, so that a client which has the answer finds the id free, and a shutdown the answer added.
        let mut running = self.running.lock();
        if cancel.is_cancelled() {
            return false;
        }
        running.remove(id);
        self.ended.notify_one();
        self.outbox.add(answer)
    }

    pub(super) fn count(&self) -> usize {
        self.running.lock().len()
    }

    pub(super) fn contains(&self, id: &RequestId) -> bool {
        self.running.lock().contains_key(id)
    }

    /// Stops a call, which is then never answered.
    pub(super) fn cancel(&self, id: &RequestId) {
        let mut running = self.running.lock();
        if let Some(cancel) = running.remove(id) {
            cancel.cancel();
        }
    }

    pub(super) fn cancel_all(&self) {
        for (_, cancel) in self.running.lock().drain() {
            cancel.cancel();
        }
    }

    /// Waits until a call has ended since this last returned.
    pub(super) async fn one_ended(&self) {
        self.ended.notified().await;
    }

    pub(super) async fn all_ended(&self) {
        while self.count() > 0 {
            self.one_ended().await;
        }
    }
}

/// Polls all of a client's calls in one task. With a task each, an executor's threads spend more on waking each other
/// than on the calls, whose tools run elsewhere anyway. A panic ends only its own call.
async fn drive(mut calls: mpsc::UnboundedReceiver<BoxFuture<'static, ()>>) {
    let calls = stream::poll_fn(|context| calls.poll_recv(context));
    // Not `guard::catch_future`, which would keep the panic hook from reporting it.
    calls.for_each_concurrent(None, |call| AssertUnwindSafe(call).catch_unwind().map(drop)).await;
}
