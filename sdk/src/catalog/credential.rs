//! Where a provider's key comes from.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use crate::{BoxFuture, Result, Secret};

/// Where a key comes from.
///
/// ```
/// use helve::catalog::Credential;
///
/// let from_a_variable = Credential::Env("LAB_KEY".into());
/// let from_a_program = Credential::Command(vec!["gcloud".into(), "auth".into(), "print-access-token".into()]);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Credential {
    /// None is needed.
    #[default]
    None,
    /// The environment variable of this name.
    Env(String),
    /// This value.
    Key(Secret),
    /// What the program with this name and these arguments prints. It is run again when its token has expired or
    /// is refused.
    Command(Vec<String>),
    /// What a function gives. [`Credential::from_fn`] makes one.
    Tokens(TokenSource),
}

impl Credential {
    /// Tokens from a function. It is called at the first request, and again when its token has expired or is refused.
    ///
    /// Sessions that need a token at the same time share one call.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use helve::catalog::{Credential, ProviderDefinition, Token, Wire};
    ///
    /// # async fn log_in() -> helve::Result<String> { Ok(String::new()) }
    /// let tokens = Credential::from_fn(|| async {
    ///     Ok(Token::new(log_in().await?).with_lifetime(Duration::from_secs(3600)))
    /// });
    /// let lab = ProviderDefinition::new("lab", Wire::OpenAiCompatible).with_credential(tokens);
    /// ```
    pub fn from_fn<F>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Token>> + Send + 'static,
    {
        Self::Tokens(TokenSource(Arc::new(AssertUnwindSafe(Box::new(move || Box::pin(fetch()))))))
    }
}

type Fetch = Box<dyn Fn() -> BoxFuture<'static, Result<Token>> + Send + Sync>;

/// The function of [`Credential::from_fn`]. Clones are equal, and share their token.
#[derive(Clone)]
pub struct TokenSource(Arc<AssertUnwindSafe<Fetch>>);

opaque_debug!(TokenSource);

impl PartialEq for TokenSource {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl TokenSource {
    #[doc(hidden)]
    #[inline]
    pub fn __fetch(&self) -> BoxFuture<'static, Result<Token>> {
        (self.0.0)()
    }
}

/// A key that may not last.
///
/// [`Credential::from_fn`] gives one, and is asked again shortly before its lifetime ends.
///
/// ```
/// let token = helve::catalog::Token::new("from-the-issuer").with_lifetime(std::time::Duration::from_secs(3600));
/// ```
#[derive(Clone, Debug)]
pub struct Token {
    key: Secret,
    lifetime: Option<Duration>,
}

impl Token {
    /// A token that is used until it is refused.
    pub fn new(key: impl AsRef<str>) -> Self {
        Self { key: Secret::new(key), lifetime: None }
    }

    properties! {
        /// Its value.
        value key: Secret;
        /// How long it lasts from now.
        maybe_copy lifetime / with_lifetime: Duration;
    }
}
