//! Whom a server lets in over HTTP, and how it tells them apart.

use std::fmt::Display;
use std::sync::Arc;

use helve::{BoxFuture, Identity};
use helve_core::Error;
use http::request::Parts;

#[cfg(feature = "jwt")]
use super::jwt::ProtectedResource;

pub(super) type Authenticate = Arc<dyn Fn(Parts) -> BoxFuture<'static, helve::Result<Option<Identity>>> + Send + Sync>;

/// The part of a server's description that only HTTP has.
#[derive(Clone, Default)]
pub struct Access {
    /// Names to accept in `Host`.
    pub hosts: Vec<String>,
    /// The origins of pages that may call it.
    pub origins: Vec<String>,
    pub(super) authenticate: Option<Authenticate>,
    #[cfg(feature = "jwt")]
    pub(super) oauth: Option<ProtectedResource>,
}

impl Access {
    /// Has this function say whom each request is from.
    pub fn authenticate<F>(&mut self, identify: impl Fn(Parts) -> F + Send + Sync + 'static)
    where
        F: Future<Output: Authenticated> + Send + 'static,
    {
        self.authenticate = Some(Arc::new(move |parts| {
            let started = identify(parts);
            Box::pin(async move { started.await.__identity() })
        }));
    }

    /// Lets in only the holders of this issuer's tokens for this audience.
    #[cfg(feature = "jwt")]
    pub fn oauth(&mut self, issuer: String, audience: String) {
        self.oauth = Some(ProtectedResource { issuer, audience });
    }

    #[cfg(feature = "jwt")]
    pub(super) fn has_oauth(&self) -> bool {
        self.oauth.is_some()
    }

    #[cfg(not(feature = "jwt"))]
    pub(super) fn has_oauth(&self) -> bool {
        false
    }

    /// Whether each request has an identity of its own.
    pub fn has_users(&self) -> bool {
        self.has_oauth() || self.authenticate.is_some()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        #[cfg(feature = "jwt")]
        if let Some(resource) = &self.oauth {
            resource.check()?;
        }
        Ok(())
    }
}

/// What the function that is given to [`authenticate`](crate::ServerBuilder::authenticate) can return: an
/// `Option<Identity>`, or a `Result` of one.
#[diagnostic::on_unimplemented(
    message = "`authenticate` can't give `{Self}`",
    label = "give an `Option<Identity>`, or a `Result` of one"
)]
pub trait Authenticated: Sealed {
    #[doc(hidden)]
    fn __identity(self) -> helve::Result<Option<Identity>>;
}

/// Nothing outside this crate can name it.
pub trait Sealed {}

impl Sealed for Option<Identity> {}

impl<E> Sealed for Result<Option<Identity>, E> {}

impl Authenticated for Option<Identity> {
    fn __identity(self) -> helve::Result<Option<Identity>> {
        Ok(self)
    }
}

impl<E: Display> Authenticated for Result<Option<Identity>, E> {
    fn __identity(self) -> helve::Result<Option<Identity>> {
        self.map_err(helve::Error::msg)
    }
}
