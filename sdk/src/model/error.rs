use std::fmt;
use std::time::Duration;

/// Why an attempt gave no reply. Its kind tells the session what to do next.
///
/// ```
/// use helve::model::{ProviderError, ProviderErrorKind};
///
/// let full = ProviderError::new(ProviderErrorKind::Overflow, "the prompt is too long").with_context_window(8192);
/// assert!(!full.is_transient());
/// ```
#[derive(Clone, Debug)]
pub struct ProviderError {
    message: String,
    kind: ProviderErrorKind,
    retry_after: Option<Duration>,
    context_window: Option<u64>,
}

/// The sort of a [`ProviderError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProviderErrorKind {
    /// Trying again would not help.
    Fatal,
    /// The session tries again, a few times.
    Transient,
    /// A rate limit or an overload. The session tries again for as long as `limits.retry_time`.
    Busy,
    /// The request doesn't fit the model's window. The session shortens it, and tries again.
    Overflow,
    /// The key was refused. If it is a token, the session gets a new one, and tries again.
    Unauthorized,
    /// The provider couldn't read a call that its model wrote. The model is told, and goes on.
    BadCall,
}

impl ProviderError {
    /// An error of this kind.
    pub fn new(kind: ProviderErrorKind, message: impl Into<String>) -> Self {
        Self { message: message.into(), kind, retry_after: None, context_window: None }
    }

    /// Trying again would not help: a bad key, a bad request.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self::new(ProviderErrorKind::Fatal, message)
    }

    /// Trying again may help: overload, a rate limit, a broken connection.
    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(ProviderErrorKind::Transient, message)
    }

    /// Whether sending the same request again may help.
    #[inline]
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ProviderErrorKind::Transient | ProviderErrorKind::Busy)
    }

    properties! {
        /// Its sort.
        copy kind: ProviderErrorKind;
        /// How long the provider asked us to wait.
        maybe_copy retry_after / with_retry_after: Duration;
        /// The model's window in tokens, if an overflow told it.
        maybe_copy context_window / with_context_window: u64;
    }
}

impl fmt::Display for ProviderError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ProviderError {}
