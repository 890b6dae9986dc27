use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::__private::JudgedCall;
use crate::{Args, Call, Result, typed_args};

type Judge<T> = Arc<dyn Fn(JudgedCall) -> Result<T> + Send + Sync>;

/// What an approval filter says of one call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// This call needs no approval.
    Run,
    /// Ask.
    Ask,
    /// Refuse, for this reason. No grant overrides it.
    Block(String),
}

/// How a tool's calls are approved.
///
/// A filter returns a [`Decision`], or a `bool` for whether to ask. A filter or a preview in the tool's own `impl` block
/// takes the tool's parameters by their names. For any other, the attribute lists what to pass.
///
/// ```
/// use helve::prelude::*;
///
/// /// Pays an invoice.
/// #[tool(approval(preview = "Pay {cents} cents", filter = is_large(cents), expires = "10m", approver = "owner"))]
/// fn pay(cents: u64) -> String {
///     format!("paid {cents}")
/// }
///
/// fn is_large(cents: u64) -> bool {
///     cents >= 500
/// }
/// ```
#[derive(Clone, Default)]
pub struct Approval {
    preview: Option<String>,
    describe: Option<Judge<String>>,
    filter: Option<Judge<Decision>>,
    expires: Option<Duration>,
    is_owner_only: bool,
}

opaque_debug!(Approval, preview, expires, is_owner_only);

impl Approval {
    /// Every call is asked about.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    properties! {
        /// The line that the person is shown. `{name}` stands for an argument.
        maybe_text preview / with_preview;
        /// How long it may stay pending, unless the agent's limit applies.
        maybe_copy expires / with_expires: Duration;
        /// Whether only the agent's owner may answer.
        copy is_owner_only / with_owner_only: bool;
    }

    /// Computes the preview from the validated arguments, which include the defaults.
    #[must_use]
    pub fn with_preview_fn(self, describe: impl Fn(&Args) -> Result<String> + Send + Sync + 'static) -> Self {
        self.with_call_preview(move |args, _| describe(args))
    }

    /// Like [`with_preview_fn`](Self::with_preview_fn), for a preview that depends on who calls.
    #[must_use]
    pub fn with_call_preview(self, describe: impl Fn(&Args, &Call) -> Result<String> + Send + Sync + 'static) -> Self {
        self.with_describing(move |judged| describe(&judged.shown, &judged.call))
    }

    /// Like [`with_call_preview`](Self::with_call_preview), with the arguments read as an `A`.
    #[must_use]
    pub fn with_typed_preview<A: DeserializeOwned>(
        self,
        describe: impl Fn(A, &Call) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.with_describing(move |judged| describe(typed_args::all(&judged.passed)?, &judged.call))
    }

    pub(crate) fn with_describing(
        self,
        describe: impl Fn(JudgedCall) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { describe: Some(Arc::new(describe)), ..self }
    }

    /// Decides from the validated arguments, which include the defaults, whether to ask. An error refuses the call.
    #[must_use]
    pub fn with_filter(self, filter: impl Fn(&Args) -> Result<Decision> + Send + Sync + 'static) -> Self {
        self.with_call_filter(move |args, _| filter(args))
    }

    /// Like [`with_filter`](Self::with_filter), for a filter that depends on who calls.
    #[must_use]
    pub fn with_call_filter(self, filter: impl Fn(&Args, &Call) -> Result<Decision> + Send + Sync + 'static) -> Self {
        self.with_deciding(move |judged| filter(&judged.shown, &judged.call))
    }

    /// Like [`with_call_filter`](Self::with_call_filter), with the arguments read as an `A`.
    ///
    /// ```
    /// use helve::{Approval, Decision};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Payment {
    ///     cents: u64,
    /// }
    ///
    /// let approval = Approval::new()
    ///     .with_typed_filter(|payment: Payment, _| Ok(if payment.cents < 500 { Decision::Run } else { Decision::Ask }));
    /// ```
    #[must_use]
    pub fn with_typed_filter<A: DeserializeOwned>(
        self,
        filter: impl Fn(A, &Call) -> Result<Decision> + Send + Sync + 'static,
    ) -> Self {
        self.with_deciding(move |judged| filter(typed_args::all(&judged.passed)?, &judged.call))
    }

    pub(crate) fn with_deciding(self, filter: impl Fn(JudgedCall) -> Result<Decision> + Send + Sync + 'static) -> Self {
        Self { filter: Some(Arc::new(filter)), ..self }
    }

    /// Whether judging a call runs any of the author's code.
    #[doc(hidden)]
    #[inline]
    pub fn __has_judges(&self) -> bool {
        self.filter.is_some() || self.describe.is_some()
    }

    #[doc(hidden)]
    #[inline]
    pub fn __decide(&self, judged: JudgedCall) -> Result<Decision> {
        self.filter.as_ref().map_or(Ok(Decision::Ask), |filter| filter(judged))
    }

    #[doc(hidden)]
    #[inline]
    pub fn __describe(&self, judged: JudgedCall) -> Option<Result<String>> {
        self.describe.as_ref().map(|describe| describe(judged))
    }
}
