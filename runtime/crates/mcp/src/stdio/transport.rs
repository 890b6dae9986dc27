//! Decides when a request is taken up. Reading stops when the server or the client's own reading falls behind,
//! so memory stays bounded.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use helve_core::Limits;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::direct::DirectCalls;
use super::lines::Line;
use super::outbox::Outbox;
use super::pace::Pace;

/// Requests read ahead of the limit on calls, so that a cancellation or an answer behind them gets through.
const MOST_WAITING: usize = 1024;
const MOST_SUBSCRIPTIONS: usize = 64;
/// How long direct calls have to finish once no more is read. rmcp gives its own requests as long.
const LAST_CALLS: Duration = Duration::from_secs(5);

struct WaitingRequest {
    id: RequestId,
    request: ClientRequest,
    bytes: usize,
}

pub(super) struct LineTransport {
    batches: mpsc::Receiver<Vec<Line>>,
    batch: std::vec::IntoIter<Line>,
    /// Time in which the client is behind with its reading doesn't count.
    input_ended: Option<Instant>,
    pace: Pace,
    waiting: VecDeque<WaitingRequest>,
    waiting_bytes: usize,
    /// The requests that rmcp is working on, but for subscriptions.
    working: HashSet<RequestId>,
    subscriptions: HashSet<RequestId>,
    direct: Arc<DirectCalls>,
    has_asked: bool,
    stopped_reading: Option<Instant>,
    limits: Limits,
    outbox: Arc<Outbox>,
    closing: CancellationToken,
    overdue: CancellationToken,
}

impl LineTransport {
    pub(super) fn new(
        batches: mpsc::Receiver<Vec<Line>>,
        outbox: Arc<Outbox>,
        direct: Arc<DirectCalls>,
        limits: Limits,
        closing: CancellationToken,
    ) -> Self {
        Self {
            batches,
            batch: Vec::new().into_iter(),
            input_ended: None,
            pace: Pace::new(limits.calls_in_flight),
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            working: HashSet::new(),
            subscriptions: HashSet::new(),
            direct,
            has_asked: false,
            stopped_reading: None,
            limits,
            outbox,
            closing,
            overdue: CancellationToken::new(),
        }
    }

    /// Cancelled when the last calls' time is over while requests still wait for their turn.
    pub(super) fn overdue(&self) -> CancellationToken {
        self.overdue.clone()
    }

    fn running(&self) -> usize {
        self.working.len() + self.direct.count()
    }

    /// Gives the message back if rmcp is to have it at once.
    fn sort(&mut self, line: Line) -> Option<ClientJsonRpcMessage> {
        let (message, bytes) = match line {
            Line::Message { message, bytes } => (*message, bytes),
            Line::Refused { id, error } => {
                self.outbox.send(&JsonRpcMessage::error(error, Some(id)));
                return None;
            }
        };
        match message {
            JsonRpcMessage::Request(request) => {
                self.waiting_bytes += bytes;
                self.waiting.push_back(WaitingRequest { id: request.id, request: request.request, bytes });
                None
            }
            JsonRpcMessage::Notification(news) => {
                if let ClientNotification::CancelledNotification(cancelled) = &news.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.cancel(id);
                }
                Some(JsonRpcMessage::Notification(news))
            }
            answer if self.has_asked => Some(answer),
            // rmcp would end the connection over an answer that came before the handshake.
            _ => {
                tracing::warn!("ignored an answer to a question never asked");
                None
            }
        }
    }

    fn cancel(&mut self, id: &RequestId) {
        self.finish(id);
        self.direct.cancel(id);
        self.waiting.retain(|waiting| waiting.id != *id);
        self.waiting_bytes = self.waiting.iter().map(|waiting| waiting.bytes).sum();
    }

    /// Takes up waiting requests while there is room, until it comes to one that is for rmcp.
    fn take_up(&mut self) -> Option<ClientJsonRpcMessage> {
        while !self.waiting.is_empty() {
            let running = self.running();
            if running >= self.pace.window(self.outbox.take_answered(), running) {
                break;
            }
            let WaitingRequest { id, request, bytes } = self.waiting.pop_front()?;
            self.waiting_bytes -= bytes;
            let subscribes = matches!(request, ClientRequest::SubscriptionsListenRequest(_));
            if self.working.contains(&id) || self.subscriptions.contains(&id) || self.direct.contains(&id) {
                self.refuse(id, "a request with this id is still under way");
            } else if subscribes && self.subscriptions.len() >= MOST_SUBSCRIPTIONS {
                self.refuse(id, "too many subscriptions are open");
            } else if let Some(peer) = self.direct.peer_for(&request) {
                self.direct.start(id, request, peer);
            } else {
                let open = if subscribes { &mut self.subscriptions } else { &mut self.working };
                open.insert(id.clone());
                return Some(JsonRpcMessage::request(request, id));
            }
        }
        None
    }

    fn refuse(&self, id: RequestId, reason: &'static str) {
        self.outbox.send(&JsonRpcMessage::error(ErrorData::invalid_request(reason, None), Some(id)));
    }

    fn finish(&mut self, id: &RequestId) {
        if !self.working.remove(id) {
            self.subscriptions.remove(id);
        }
    }

    /// rmcp calls `receive` afresh after each answer that it sends, which also ends a wait here.
    async fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if !self.outbox.has_room() {
                self.closing.run_until_cancelled(self.outbox.room()).await?;
                self.input_ended = self.input_ended.map(|_| Instant::now());
            }
            if let Some(request) = self.take_up() {
                return Some(request);
            }
            let may_read = self.waiting.len() < MOST_WAITING && self.waiting_bytes < self.limits.message_bytes;
            if may_read && let Some(line) = self.batch.next() {
                match self.sort(line) {
                    Some(message) => return Some(message),
                    None => continue,
                }
            }
            if self.input_ended.is_some() && self.waiting.is_empty() {
                return None;
            }
            tokio::select! {
                biased;
                () = self.closing.cancelled() => return None,
                () = self.direct.one_ended(), if !self.waiting.is_empty() => {}
                batch = self.batches.recv(), if may_read && self.input_ended.is_none() => match batch {
                    Some(batch) => self.batch = batch.into_iter(),
                    None => self.input_ended = Some(Instant::now()),
                },
                () = self.pace.due(), if !self.waiting.is_empty() => {}
                () = last_calls_over(self.input_ended) => {
                    self.refuse_waiting();
                    self.overdue.cancel();
                    return None;
                }
            }
        }
    }

    fn refuse_waiting(&mut self) {
        for WaitingRequest { id, .. } in std::mem::take(&mut self.waiting) {
            self.refuse(id, "the server stopped before this request's turn, so it has done nothing");
        }
    }
}

async fn last_calls_over(input_ended: Option<Instant>) {
    match input_ended {
        Some(ended) => tokio::time::sleep_until(ended + LAST_CALLS).await,
        None => std::future::pending().await,
    }
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        match &message {
            JsonRpcMessage::Response(response) => self.finish(&response.id),
            JsonRpcMessage::Error(error) => {
                if let Some(id) = &error.id {
                    self.finish(id);
                }
            }
            JsonRpcMessage::Request(_) => self.has_asked = true,
            JsonRpcMessage::Notification(_) => {}
        }
        self.outbox.send(&message);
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
            self.refuse_waiting();
            self.stopped_reading.get_or_insert_with(|| self.input_ended.unwrap_or_else(Instant::now));
            self.closing.cancel();
            // rmcp skips `close` if the input ends before the handshake does.
            if self.working.is_empty() {
                self.outbox.flushed().await;
            }
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        let deadline = self.stopped_reading.unwrap_or_else(Instant::now) + LAST_CALLS;
        if tokio::time::timeout_at(deadline, self.direct.all_ended()).await.is_err() {
            tracing::warn!("stopped with {} calls unanswered", self.direct.count());
        }
        self.outbox.flushed().await;
        Ok(())
    }
}

impl Drop for LineTransport {
    fn drop(&mut self) {
        self.direct.cancel_all();
        self.outbox.close();
    }
}
