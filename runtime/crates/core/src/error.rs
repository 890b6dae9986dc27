//! The error of everything that a host asks for.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::redact::{Redact, Redactor};

/// Why something that a host asked for didn't happen. A failed call is not one: it is an error result.
///
/// Decide by its [`kind`](Self::kind) and [`reason`](Self::reason). The message is for people, and may be reworded.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    reason: Option<Reason>,
    message: String,
    source: Option<Source>,
}

/// Only ever read, so a panic can't leave it half changed.
#[derive(Debug)]
struct Source(AssertUnwindSafe<Arc<dyn std::error::Error + Send + Sync>>);

impl std::panic::RefUnwindSafe for Source {}

impl Clone for Source {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(Arc::clone(&self.0)))
    }
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings, or the way the program is put together, need mending.
    Configuration,
    /// No model is set up.
    NoModel,
    /// What was asked for doesn't exist or makes no sense.
    Usage,
    /// The model couldn't be reached, or refused the request.
    Model,
    /// The store couldn't be read or written.
    Storage,
    /// The participant may not do this.
    Refused,
    /// It was stopped.
    Cancelled,
    /// It was tried and failed.
    Failed,
}

/// What an [`Error`] comes down to, where a service would answer with a status of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// There is no such session, approval, extension or account, or none that this participant may know of.
    NotFound,
    /// It belongs to another participant, or only the owner may do it.
    Forbidden,
    /// It is in use. Trying again later may work.
    Busy,
    /// One of the agent's `limits`, or of a provider's, was reached.
    OverLimit,
    /// The agent or the session has been closed.
    Closed,
}

impl Error {
    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What it comes down to, if that is more than its kind says.
    pub fn reason(&self) -> Option<Reason> {
        self.reason
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_reason(mut self, reason: Reason) -> Self {
        self.reason = Some(reason);
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.source = Some(Source(AssertUnwindSafe(Arc::new(source))));
        self
    }

    /// The same error in other words.
    #[doc(hidden)]
    #[must_use]
    pub fn with_message(mut self, message: impl fmt::Display) -> Self {
        self.message = message.to_string();
        self
    }
}

impl ErrorKind {
    #[doc(hidden)]
    pub fn because(self, message: impl fmt::Display) -> Error {
        Error { kind: self, reason: None, message: message.to_string(), source: None }
    }

    /// An error that says what its source says.
    #[doc(hidden)]
    pub fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Error {
        self.because(&source).with_source(source)
    }
}

impl Redact for Error {
    /// A source can't be edited, so one that tells a secret is dropped.
    fn redact(&mut self, redactor: &Redactor) {
        self.message.redact(redactor);
        let mut sources = std::iter::successors(std::error::Error::source(self), |source| source.source());
        if sources.any(|source| redactor.finds(&format!("{source}\n{source:?}"))) {
            self.source = None;
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let source = self.source.as_ref()?;
        Some(&**source.0)
    }
}
