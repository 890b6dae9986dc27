//! Messages on their way to the thread that writes them. Those that are ready together leave in one write.

use std::io::Write;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rmcp::model::ServerJsonRpcMessage;
use tokio::sync::Notify;

use super::pace::Answered;

/// Unwritten output beyond which no new request is taken up.
const MOST_UNWRITTEN: usize = 1024 * 1024;
/// How long the last answers wait for a client that has stopped reading.
const LAST_WRITE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Outbox {
    queue: Mutex<Queue>,
    filled: Condvar,
    drained: Notify,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    /// Counts the write under way too.
    unwritten: usize,
    answered: Answered,
    is_closed: bool,
}

impl Outbox {
    pub(super) fn send(&self, message: &ServerJsonRpcMessage) {
        self.add(message);
        self.wake_writer();
    }

    /// Adds a message without waking the writer, and says whether it is the only one that waits.
    pub(super) fn add(&self, message: &ServerJsonRpcMessage) -> bool {
        let mut queue = self.queue.lock();
        let before = queue.bytes.len();
        if queue.is_closed || serde_json::to_writer(&mut queue.bytes, message).is_err() {
            queue.bytes.truncate(before);
            return false;
        }
        queue.bytes.push(b'\n');
        let size = queue.bytes.len() - before;
        queue.unwritten += size;
        queue.answered.count += 1;
        queue.answered.largest = queue.answered.largest.max(size);
        before == 0
    }

    pub(super) fn take_answered(&self) -> Answered {
        std::mem::take(&mut self.queue.lock().answered)
    }

    pub(super) fn has_room(&self) -> bool {
        self.queue.lock().unwritten <= MOST_UNWRITTEN
    }

    pub(super) fn wake_writer(&self) {
        self.filled.notify_one();
    }

    /// Takes no more messages, and lets the writing thread end once it has written those that it has.
    pub(super) fn close(&self) {
        self.queue.lock().is_closed = true;
        self.filled.notify_one();
    }

    /// Waits while the client is too far behind with its reading.
    pub(super) async fn room(&self) {
        self.until_at_most(MOST_UNWRITTEN).await;
    }

    pub(super) async fn flushed(&self) {
        let _ = tokio::time::timeout(LAST_WRITE, self.until_at_most(0)).await;
    }

    async fn until_at_most(&self, unwritten: usize) {
        let is_over = || {
            let queue = self.queue.lock();
            queue.is_closed || queue.unwritten <= unwritten
        };
        while !is_over() {
            let drained = self.drained.notified();
            if !is_over() {
                drained.await;
            }
        }
    }

    /// Blocks until the outbox is closed or the output fails.
    pub(super) fn write_to(&self, mut output: impl Write) {
        let mut bytes = Vec::new();
        loop {
            let mut queue = self.queue.lock();
            self.filled.wait_while(&mut queue, |queue| queue.bytes.is_empty() && !queue.is_closed);
            if queue.bytes.is_empty() {
                return;
            }
            std::mem::swap(&mut bytes, &mut queue.bytes);
            drop(queue);
            let written = output.write_all(&bytes).and_then(|()| output.flush());
            let mut queue = self.queue.lock();
            queue.unwritten -= bytes.len();
            if written.is_err() {
                *queue = Queue { is_closed: true, ..Queue::default() };
            }
            drop(queue);
            self.drained.notify_waiters();
            bytes.clear();
            bytes.shrink_to(MOST_UNWRITTEN);
        }
    }
}
