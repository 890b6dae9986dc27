//! Errors as Ollama writes them.

use serde_json::{Value, json};

use crate::api::{Refusal, RefusalKind};

pub(super) type Checked<T = ()> = Result<T, Box<Refusal>>;

pub(super) fn refusal(kind: RefusalKind, rule: &'static str, status: u16, message: &str) -> Box<Refusal> {
    Box::new(Refusal { kind, rule, status, body: json!({"error": message}) })
}

pub(super) fn fault<T>(rule: &'static str, status: u16, message: &str) -> Checked<T> {
    Err(refusal(RefusalKind::Fault, rule, status, message))
}

/// The runner's error is passed on as JSON inside the string (llm/llama_server.go, `Completion`).
pub(super) fn from_runner<T>(kind: RefusalKind, rule: &'static str, error: &Value) -> Checked<T> {
    Err(refusal(kind, rule, 400, &json!({"error": error}).to_string()))
}
