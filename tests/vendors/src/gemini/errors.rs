//! Errors as Google writes them (docs/generate-content/api-errors).

use serde_json::json;

use crate::api::{Refusal, RefusalKind};

pub(super) type Checked<T = ()> = Result<T, Box<Refusal>>;

pub(super) fn refusal(kind: RefusalKind, rule: &'static str, status: u16, message: &str) -> Box<Refusal> {
    let name = match status {
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        _ => "INVALID_ARGUMENT",
    };
    let body = json!({"error": {"code": status, "message": message, "status": name}});
    Box::new(Refusal { kind, rule, status, body })
}

pub(super) fn fault<T>(rule: &'static str, message: &str) -> Checked<T> {
    Err(refusal(RefusalKind::Fault, rule, 400, message))
}

pub(super) fn field_fault<T>(rule: &'static str, path: &str, problem: &str) -> Checked<T> {
    fault(rule, &format!("* GenerateContentRequest.{path}: {problem}\n"))
}

pub(super) fn unsupported<T>(rule: &'static str, message: &str) -> Checked<T> {
    Err(refusal(RefusalKind::Unsupported, rule, 400, message))
}
