use std::error::Error as StdError;
use std::fmt;

/// A result whose error is [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error. `?` makes one from an error type, a boxed error or a string.
///
/// It displays with its causes. It is not itself a [`std::error::Error`], because that is what lets
/// `?` accept every type that is.
///
/// ```
/// fn port(text: &str) -> helve::Result<u16> {
///     let port: u16 = text.trim().parse()?;
///     if port < 1024 { Err(helve::Error::msg("choose a port from 1024 on")) } else { Ok(port) }
/// }
///
/// assert_eq!(port("80").unwrap_err().to_string(), "choose a port from 1024 on");
/// ```
pub struct Error(Box<dyn StdError + Send + Sync>);

impl Error {
    /// An error that is just this text.
    pub fn msg(text: impl fmt::Display) -> Self {
        Self(format!("{text:#}").into())
    }

    /// The error inside, if it has this type.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }

    /// The error inside, for code that needs a [`std::error::Error`].
    pub fn into_inner(self) -> Box<dyn StdError + Send + Sync> {
        self.0
    }
}

impl<E: Into<Box<dyn StdError + Send + Sync>>> From<E> for Error {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_causes(self.0.to_string(), self.0.source()))
    }
}

/// An error's text, followed by that of each of its causes.
pub(crate) fn with_causes(mut text: String, mut source: Option<&dyn StdError>) -> String {
    while let Some(cause) = source {
        // Many errors both print their cause and return it.
        let said = cause.to_string();
        if !text.contains(&said) {
            text = format!("{text}: {said}");
        }
        source = cause.source();
    }
    text
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
