//! The stdio transport. It stops reading when the server or the client's own reading falls behind,
//! so memory stays bounded, and answers that are ready together leave in one write.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use super::Streams;
use super::lines::{self, Line};
use helve_core::Limits;

/// Unwritten output beyond which no new request is taken up.
const MOST_UNWRITTEN: usize = 1024 * 1024;
/// Requests read ahead of the limit on calls, so that a cancellation or an answer behind them gets through.
const MOST_WAITING: usize = 1024;
const MOST_SUBSCRIPTIONS: usize = 64;
/// How long the last answers wait for a client that has stopped reading.
const LAST_WRITE: Duration = Duration::from_secs(5);

pub(super) struct Lines {
    batches: mpsc::Receiver<Vec<Line>>,
    batch: std::vec::IntoIter<Line>,
    input_ended: bool,
    waiting: VecDeque<(RequestId, ClientRequest, usize)>,
    waiting_bytes: usize,
    working: HashSet<RequestId>,
    subscriptions: HashSet<RequestId>,
    has_asked: bool,
    limits: Limits,
    outbox: Arc<Outbox>,
    closing: CancellationToken,
}

impl Lines {
    pub(super) fn start(streams: Streams, limits: &Limits, closing: CancellationToken) -> io::Result<Self> {
        let (sender, batches) = mpsc::channel(1);
        let (outbox, for_reader) = (Arc::new(Outbox::default()), limits.clone());
        std::thread::Builder::new().name("mcp-in".into()).spawn(move || {
            if let Err(error) = lines::read(streams.input, &for_reader, &sender) {
                tracing::warn!("can't read from the MCP client: {error}");
            }
        })?;
        let (written, gone) = (outbox.clone(), closing.clone());
        std::thread::Builder::new().name("mcp-out".into()).spawn(move || {
            written.write_to(streams.output);
            gone.cancel();
        })?;
        Ok(Self {
            batches,
            batch: Vec::new().into_iter(),
            input_ended: false,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            working: HashSet::new(),
            subscriptions: HashSet::new(),
            has_asked: false,
            limits: limits.clone(),
            outbox,
            closing,
        })
    }

    /// Gives the message back if it is to be handled at once.
    fn sort(&mut self, line: Line) -> Option<ClientJsonRpcMessage> {
        match line {
            Line::Refused(id, error) => self.outbox.push(&JsonRpcMessage::error(error, Some(id))),
            Line::Message(JsonRpcMessage::Request(request), size) => {
                self.waiting_bytes += size;
                self.waiting.push_back((request.id, request.request, size));
            }
            Line::Message(JsonRpcMessage::Notification(news), _) => {
                if let ClientNotification::CancelledNotification(cancelled) = &news.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.finish(id);
                    self.waiting.retain(|(other, ..)| other != id);
                    self.waiting_bytes = self.waiting.iter().map(|(.., size)| size).sum();
                }
                return Some(JsonRpcMessage::Notification(news));
            }
            // rmcp would end the connection over an answer that came before the handshake.
            Line::Message(..) if !self.has_asked => tracing::warn!("ignored an answer to a question never asked"),
            Line::Message(answer, _) => return Some(answer),
        }
        None
    }

    /// The next request that waits, if there is room for it.
    fn take_up(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.working.len() < self.limits.calls_in_flight {
            let (id, request, size) = self.waiting.pop_front()?;
            self.waiting_bytes -= size;
            let subscribes = matches!(request, ClientRequest::SubscriptionsListenRequest(_));
            let refusal = if self.working.contains(&id) || self.subscriptions.contains(&id) {
                "a request with this id is still under way"
            } else if subscribes && self.subscriptions.len() >= MOST_SUBSCRIPTIONS {
                "too many subscriptions are open"
            } else {
                if subscribes { &mut self.subscriptions } else { &mut self.working }.insert(id.clone());
                return Some(JsonRpcMessage::request(request, id));
            };
            self.outbox.push(&JsonRpcMessage::error(ErrorData::invalid_request(refusal, None), Some(id)));
        }
        None
    }

    fn finish(&mut self, id: &RequestId) {
        if !self.working.remove(id) {
            self.subscriptions.remove(id);
        }
    }

    /// rmcp calls `receive` afresh after each answer that it sends, which is what ends a wait here.
    async fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            tokio::select! {
                biased;
                () = self.outbox.room() => {}
                () = self.closing.cancelled() => return None,
            }
            if let Some(request) = self.take_up() {
                return Some(request);
            }
            if self.waiting.len() >= MOST_WAITING || self.waiting_bytes >= self.limits.message_bytes {
                self.closing.cancelled().await;
                return None;
            }
            if let Some(line) = self.batch.next() {
                match self.sort(line) {
                    Some(message) => return Some(message),
                    None => continue,
                }
            }
            if self.input_ended && self.waiting.is_empty() {
                return None;
            }
            tokio::select! {
                biased;
                () = self.closing.cancelled() => return None,
                batch = self.batches.recv(), if !self.input_ended => match batch {
                    Some(batch) => self.batch = batch.into_iter(),
                    None => self.input_ended = true,
                },
            }
        }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        match &message {
            JsonRpcMessage::Response(response) => self.finish(&response.id),
            JsonRpcMessage::Error(error) => error.id.iter().for_each(|id| self.finish(id)),
            JsonRpcMessage::Request(_) => self.has_asked = true,
            JsonRpcMessage::Notification(_) => {}
        }
        self.outbox.push(&message);
        // Answers are limited by the requests taken up. Progress is limited by making its sender wait.
        let outbox = matches!(message, JsonRpcMessage::Notification(_)).then(|| self.outbox.clone());
        async move {
            if let Some(outbox) = outbox {
                outbox.room().await;
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.next().await;
        if message.is_none() {
            self.closing.cancel();
            // rmcp skips `close` if the input ends before the handshake does.
            if self.working.is_empty() {
                self.outbox.flushed().await;
            }
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox.flushed().await;
        Ok(())
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.outbox.state.lock().closed = true;
        self.outbox.filled.notify_one();
    }
}

/// Bytes on their way to the thread that writes them.
#[derive(Default)]
struct Outbox {
    state: Mutex<Pending>,
    filled: Condvar,
    drained: Notify,
}

#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    /// Counts the write under way too.
    unwritten: usize,
    closed: bool,
}

impl Outbox {
    fn push(&self, message: &ServerJsonRpcMessage) {
        let mut state = self.state.lock();
        let before = state.bytes.len();
        if state.closed || serde_json::to_writer(&mut state.bytes, message).is_err() {
            return state.bytes.truncate(before);
        }
        state.bytes.push(b'\n');
        state.unwritten += state.bytes.len() - before;
        drop(state);
        self.filled.notify_one();
    }

    async fn room(&self) {
        self.until(|state| state.unwritten <= MOST_UNWRITTEN).await;
    }

    async fn flushed(&self) {
        let _ = tokio::time::timeout(LAST_WRITE, self.until(|state| state.unwritten == 0)).await;
    }

    async fn until(&self, is_met: impl Fn(&Pending) -> bool) {
        let is_over = || Some(self.state.lock()).is_some_and(|state| state.closed || is_met(&state));
        while !is_over() {
            let drained = self.drained.notified();
            if !is_over() {
                drained.await;
            }
        }
    }

    fn write_to(&self, mut output: impl Write) {
        let mut bytes = Vec::new();
        loop {
            let mut state = self.state.lock();
            self.filled.wait_while(&mut state, |state| state.bytes.is_empty() && !state.closed);
            if state.bytes.is_empty() {
                return;
            }
            std::mem::swap(&mut bytes, &mut state.bytes);
            drop(state);
            let written = output.write_all(&bytes).and_then(|()| output.flush());
            let mut state = self.state.lock();
            state.unwritten -= bytes.len();
            if written.is_err() {
                *state = Pending { closed: true, ..Pending::default() };
            }
            drop(state);
            self.drained.notify_waiters();
            bytes.clear();
            bytes.shrink_to(MOST_UNWRITTEN);
        }
    }
}
