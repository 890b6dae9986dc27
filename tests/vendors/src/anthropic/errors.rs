//! Errors as Anthropic writes them (sdk/types/shared/error_response.py).

use serde_json::json;

use crate::api::{Refusal, RefusalKind};

pub(super) type Checked<T = ()> = Result<T, Box<Refusal>>;

pub(super) fn refusal(kind: RefusalKind, rule: &'static str, status: u16, message: &str) -> Box<Refusal> {
    let error = |name: &str| json!({"type": name, "message": message});
    let body = match status {
        401 => json!({"type": "error", "error": error("authentication_error")}),
        404 => json!({"type": "error", "error": error("not_found_error")}),
        413 => json!({"error": error("request_too_large")}),
        _ => json!({"type": "error", "error": error("invalid_request_error")}),
    };
    Box::new(Refusal { kind, rule, status, body })
}

pub(super) fn invalid(kind: RefusalKind, rule: &'static str, message: &str) -> Box<Refusal> {
    refusal(kind, rule, 400, message)
}

pub(super) fn fault<T>(rule: &'static str, message: &str) -> Checked<T> {
    Err(invalid(RefusalKind::Fault, rule, message))
}

pub(super) fn unsupported<T>(rule: &'static str, message: &str) -> Checked<T> {
    Err(invalid(RefusalKind::Unsupported, rule, message))
}

pub(super) fn unknown_field<T>(path: &str) -> Checked<T> {
    fault("unknown-field", &format!("{path}: Extra inputs are not permitted"))
}
