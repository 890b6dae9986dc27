//! Helve's errors as HTTP's.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use helve_runtime::{Error, ErrorKind, Reason};
use serde_json::json;

pub struct Refusal {
    status: StatusCode,
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// The cause is for the operator, as it may name hosts and paths.
    pub fn unavailable(cause: impl std::fmt::Display) -> Self {
        tracing::error!("{cause}");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the service can't answer now; try again")
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.reason() {
            Some(Reason::NotFound) => StatusCode::NOT_FOUND,
            Some(Reason::Forbidden) => StatusCode::FORBIDDEN,
            Some(Reason::Busy) => StatusCode::CONFLICT,
            Some(Reason::OverLimit) => StatusCode::TOO_MANY_REQUESTS,
            None if error.kind() == ErrorKind::Usage => StatusCode::BAD_REQUEST,
            _ => return Self::unavailable(error),
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({ "error": self.message }))).into_response()
    }
}
