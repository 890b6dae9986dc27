use std::fmt;

/// Why something that a host asked for didn't happen. A failed call is not one: it is an error result.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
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

impl Error {
    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl fmt::Display) -> Error {
        Error { kind: self, message: message.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
