//! Errors in the protocol's terms.

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{self, SessionId};
use helve_core::text::printable;

use crate::cli::screen;
use crate::{ErrorKind, Reason};

fn saying(mut error: Error, message: &str) -> Error {
    error.message = printable(&screen::redacted(message)).into_owned();
    error
}

pub(super) fn invalid(message: &str) -> Error {
    saying(Error::invalid_params(), message)
}

pub(super) fn unknown_session(id: &SessionId) -> Error {
    saying(schema::Error::resource_not_found(None).into(), &format!("there is no session `{id}` here"))
}

pub(super) fn error_of(error: &crate::Error) -> Error {
    let kind = match error.kind() {
        _ if error.reason() == Some(Reason::NotFound) => schema::Error::resource_not_found(None).into(),
        ErrorKind::Usage => Error::invalid_params(),
        _ => Error::internal_error(),
    };
    saying(kind, &error.to_string())
}
