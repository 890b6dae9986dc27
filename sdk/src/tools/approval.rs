use std::sync::Arc;
use std::time::Duration;

use crate::{Args, Call, Result};

type Judge<T> = Arc<dyn Fn(&Args, &Call) -> Result<T> + Send + Sync>;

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
/// ```
/// use helve::prelude::*;
///
/// /// Pays an invoice.
/// #[tool(approval(preview = "Pay {cents} cents", filter = small, expires = "10m", approver = "owner"))]
/// fn pay(cents: u64) -> String {
///     format!("paid {cents}")
/// }
///
/// fn small(args: &Args) -> Decision {
///     if args["cents"].as_u64().is_some_and(|cents| cents < 500) { Decision::Run } else { Decision::Ask }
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
    pub fn with_call_preview(
        mut self,
        describe: impl Fn(&Args, &Call) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.describe = Some(Arc::new(describe));
        self
    }

    /// Decides from the validated arguments, which include the defaults, whether to ask. An error refuses the call.
    #[must_use]
    pub fn with_filter(self, filter: impl Fn(&Args) -> Result<Decision> + Send + Sync + 'static) -> Self {
        self.with_call_filter(move |args, _| filter(args))
    }

    /// Like [`with_filter`](Self::with_filter), for a filter that depends on who calls.
    #[must_use]
    pub fn with_call_filter(
        mut self,
        filter: impl Fn(&Args, &Call) -> Result<Decision> + Send + Sync + 'static,
    ) -> Self {
        self.filter = Some(Arc::new(filter));
        self
    }

    /// Whether judging a call runs any of the author's code.
    #[doc(hidden)]
    #[inline]
    pub fn __has_judges(&self) -> bool {
        self.filter.is_some() || self.describe.is_some()
    }

    #[doc(hidden)]
    #[inline]
    pub fn __decide(&self, args: &Args, call: &Call) -> Result<Decision> {
        self.filter.as_ref().map_or(Ok(Decision::Ask), |filter| filter(args, call))
    }

    #[doc(hidden)]
    #[inline]
    pub fn __describe(&self, args: &Args, call: &Call) -> Option<Result<String>> {
        self.describe.as_ref().map(|describe| describe(args, call))
    }
}
