//! JSON-RPC over lines, in both directions.
//!
//! It needs no executor, as plain functions on either side wait for its answers.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use helve::Unanswered;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;

const LONGEST_LINE: u64 = 64 << 20;
pub(crate) const CANCELLED: &str = "notifications/cancelled";

pub(crate) type Answer = Result<Value, Fault>;

/// A JSON-RPC error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fault {
    #[serde(default)]
    code: i64,
    message: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) data: Value,
}

impl Fault {
    pub(crate) fn new(message: impl std::fmt::Display) -> Self {
        Self { code: -32000, message: format!("{message:#}"), data: Value::Null }
    }

    pub(crate) fn of_kind(kind: &str, message: impl std::fmt::Display) -> Self {
        Self { data: json!({ "kind": kind }), ..Self::new(message) }
    }

    pub(crate) fn unknown_method(method: &str) -> Self {
        Self { code: -32601, ..Self::new(format_args!("there is no method `{method}`")) }
    }

    pub(crate) fn is_unknown_method(&self) -> bool {
        self.code == -32601
    }

    /// Keeps what callers tell errors apart by.
    pub(crate) fn of(error: helve::Error) -> Self {
        match (error.downcast_ref::<Unanswered>(), error.downcast_ref::<io::Error>().map(io::Error::kind)) {
            (Some(unanswered), _) => Self::of_kind("unanswered", unanswered.__reason()),
            (_, Some(io::ErrorKind::NotFound)) => Self::of_kind("not_found", error),
            (_, Some(io::ErrorKind::PermissionDenied)) => Self::of_kind("refused", error),
            _ => Self::new(error),
        }
    }

    pub(crate) fn into_error(self) -> helve::Error {
        if self.data["kind"] == "unanswered" {
            Unanswered::__new(self.message).into()
        } else {
            helve::Error::msg(self.message)
        }
    }

    pub(crate) fn into_io(self) -> io::Error {
        let kind = match self.data["kind"].as_str() {
            Some("not_found") => io::ErrorKind::NotFound,
            Some("refused") => io::ErrorKind::PermissionDenied,
            _ => io::ErrorKind::Other,
        };
        io::Error::new(kind, self.message)
    }
}

/// What the other end sent, if it isn't an answer.
pub(crate) enum Incoming {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Junk(String),
}

#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default)]
    result: Value,
    error: Option<Fault>,
}

type Waiter = Box<dyn FnOnce(Answer) + Send>;

enum State {
    Open(HashMap<u64, Waiter>),
    Closed(Fault),
}

pub(crate) struct Peer {
    write: Box<dyn Fn(Vec<u8>) + Send + Sync>,
    state: Mutex<State>,
    next: AtomicU64,
}

/// Dropping it before its answer has come cancels the request.
pub(crate) struct Sent {
    peer: Arc<Peer>,
    id: u64,
}

impl Drop for Sent {
    fn drop(&mut self) {
        if self.peer.waiter(self.id).is_some() {
            self.peer.notify(CANCELLED, json!({ "requestId": self.id }));
        }
    }
}

impl Peer {
    /// `write` gets whole lines.
    pub(crate) fn new(write: impl Fn(Vec<u8>) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            write: Box::new(write),
            state: Mutex::new(State::Open(HashMap::new())),
            next: AtomicU64::new(1),
        })
    }

    fn send(&self, mut message: Value, key: &str, value: Value) {
        message[key] = value;
        let mut line = serde_json::to_vec(&message).unwrap_or_default();
        line.push(b'\n');
        (self.write)(line);
    }

    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method }), "params", params);
    }

    pub(crate) fn respond(&self, id: Value, answer: Answer) {
        let message = json!({ "jsonrpc": "2.0", "id": id });
        match answer {
            Ok(result) => self.send(message, "result", result),
            Err(fault) => self.send(message, "error", json!(fault)),
        }
    }

    fn start(self: &Arc<Self>, method: &str, params: Value, waiter: Waiter) -> Result<Sent, Fault> {
        let id = self.next.fetch_add(1, Ordering::Relaxed);
        match &mut *self.state.lock() {
            State::Open(waiting) => waiting.insert(id, waiter),
            State::Closed(why) => return Err(why.clone()),
        };
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method }), "params", params);
        Ok(Sent { peer: self.clone(), id })
    }

    /// It is sent at once.
    pub(crate) fn request(self: &Arc<Self>, method: &str, params: Value) -> impl Future<Output = Answer> + use<> {
        let (send, answer) = oneshot::channel();
        let sent = self.start(method, params, Box::new(|answer| drop(send.send(answer))));
        async move {
            let _sent = sent?;
            answer.await.unwrap_or_else(|lost| Err(Fault::new(lost)))
        }
    }

    /// `None` if the time runs out.
    pub(crate) fn request_blocking(self: &Arc<Self>, method: &str, params: Value, limit: Duration) -> Option<Answer> {
        let (send, answer) = std::sync::mpsc::sync_channel(1);
        match self.start(method, params, Box::new(move |answer| drop(send.send(answer)))) {
            Ok(_sent) => answer.recv_timeout(limit).ok(),
            Err(closed) => Some(Err(closed)),
        }
    }

    fn waiter(&self, id: u64) -> Option<Waiter> {
        if let State::Open(waiting) = &mut *self.state.lock() { waiting.remove(&id) } else { None }
    }

    /// Fails all requests, now and later. Says whether it was open.
    pub(crate) fn close(&self, why: Fault) -> bool {
        let mut state = self.state.lock();
        let State::Open(waiting) = &mut *state else { return false };
        let waiting = std::mem::take(waiting);
        *state = State::Closed(why.clone());
        drop(state);
        for waiter in waiting.into_values() {
            waiter(Err(why.clone()));
        }
        true
    }

    pub(crate) fn why_closed(&self) -> Option<Fault> {
        if let State::Closed(why) = &*self.state.lock() { Some(why.clone()) } else { None }
    }

    /// Reads until the input ends, or with an error until `take` gives one or a line is too long.
    pub(crate) fn read(
        &self,
        mut input: impl BufRead,
        mut take: impl FnMut(Incoming) -> Result<(), String>,
    ) -> Result<(), String> {
        loop {
            let mut line = Vec::new();
            match (&mut input).take(LONGEST_LINE).read_until(b'\n', &mut line) {
                Ok(0) | Err(_) => return Ok(()),
                Ok(length) if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") => {
                    return Err("it sent a line of more than 64 MiB".into());
                }
                Ok(_) => {}
            }
            match serde_json::from_slice(&line) {
                Ok(Envelope { id: Some(id), method: Some(method), params, .. }) => {
                    take(Incoming::Request { id, method, params })?
                }
                Ok(Envelope { method: Some(method), params, .. }) => take(Incoming::Notification { method, params })?,
                Ok(Envelope { id: Some(id), result, error, .. })
                    if let Some(waiter) = id.as_u64().and_then(|id| self.waiter(id)) =>
                {
                    waiter(error.map_or(Ok(result), Err));
                }
                // An answer to what was cancelled is no fault.
                Ok(Envelope { id: Some(id), .. })
                    if id.as_u64().is_some_and(|id| id < self.next.load(Ordering::Relaxed)) => {}
                _ => take(Incoming::Junk(String::from_utf8_lossy(&line[..line.len().min(300)]).trim_end().to_owned()))?,
            }
        }
    }
}
