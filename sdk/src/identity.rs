use std::any::{Any, TypeId};
use std::sync::Arc;

use crate::__private::Shared;

/// Who a call is made for: a participant, what they may use, and whatever else the host knows of them.
///
/// A host gives one to a call, a session or an MCP request. Every tool and hook below that sees it, through nested
/// calls, workflows and sub-agents too. It has only the scopes that are given here.
///
/// ```
/// use helve::Identity;
///
/// struct Tenant(&'static str);
///
/// let user = Identity::new("user-17").with_scopes(["orders:read"]).with_data(Tenant("Acme"));
/// assert!(user.has_scope("orders:read") && !user.has_scope("orders:write"));
/// assert_eq!(user.data::<Tenant>().map(|tenant| tenant.0), Some("Acme"));
/// ```
#[derive(Clone)]
pub struct Identity {
    participant: Arc<str>,
    scopes: Vec<String>,
    /// Only for the agent's owner.
    has_all_scopes: bool,
    data: Vec<(TypeId, Shared)>,
}

opaque_debug!(Identity, participant, scopes);

impl Identity {
    /// This end user, with no scopes and no data.
    pub fn new(participant: impl Into<String>) -> Self {
        Self { participant: participant.into().into(), scopes: Vec::new(), has_all_scopes: false, data: Vec::new() }
    }

    properties! {
        /// The end user's name. Sessions, grants and pending approvals are kept under it.
        text participant;
        /// The scopes that it was given. A tool that names `scopes` is only for those who have them all.
        list scopes / with_scopes: String;
    }

    /// Whether it may do what this scope stands for.
    #[inline]
    pub fn has_scope(&self, scope: &str) -> bool {
        self.has_all_scopes || self.scopes.iter().any(|own| own == scope)
    }

    /// The value of this type that it was given.
    pub fn data<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        let (_, latest) = self.data.iter().rfind(|(kind, _)| *kind == TypeId::of::<T>())?;
        latest.clone().downcast().ok()
    }

    /// Attaches a value that extensions fetch by its type, in the place of any other of that type. It is never stored.
    #[must_use]
    pub fn with_data<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.data.push((TypeId::of::<T>(), Arc::new(value)));
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn __with_all_scopes(self) -> Self {
        Self { has_all_scopes: true, ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __has_all_scopes(&self) -> bool {
        self.has_all_scopes
    }

    #[doc(hidden)]
    #[inline]
    pub fn __with_data_of(mut self, other: &Self) -> Self {
        self.data.extend_from_slice(&other.data);
        self
    }
}

/// Gives a type the getters of the identity that it acts for.
macro_rules! identified {
    ($type:ty, |$this:ident| $identity:expr) => {
        impl $type {
            /// The value of this type that the host attached to the caller's [`Identity`](crate::Identity) or session.
            pub fn data<T: std::any::Any + Send + Sync>(&self) -> Option<std::sync::Arc<T>> {
                let $this = self;
                $identity.data()
            }

            /// The scopes that the caller was given. The owner needs none, so decide by [`has_scope`](Self::has_scope).
            #[inline]
            pub fn scopes(&self) -> &[String] {
                let $this = self;
                $identity.scopes()
            }

            /// Whether the caller has this scope. The agent's owner has all.
            #[inline]
            pub fn has_scope(&self, scope: &str) -> bool {
                let $this = self;
                $identity.has_scope(scope)
            }
        }
    };
}
