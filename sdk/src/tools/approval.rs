use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::__private::JudgedCall;
use crate::{Args, Call, Diff, Result, typed_args};

type Judge<T> = Arc<dyn Fn(JudgedCall) -> Result<T> + Send + Sync>;

/// What an approval filter says of one call.
///
/// ```
/// use helve::Decision;
///
/// fn judge(cents: u64) -> Decision {
///     match cents {
///         ..=500 => Decision::Run,
///         501..=100_000 => Decision::Ask,
///         _ => Decision::Block("refunds over 1,000 go through accounting".into()),
///     }
/// }
/// ```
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
    covers: Option<Judge<Vec<String>>>,
    diff: Option<Judge<Vec<Diff>>>,
    expires: Option<Duration>,
    is_owner_only: bool,
    /// Whether it stands for one whose functions are in another process.
    is_copy: bool,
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
        self.__with_preview(move |args, _| describe(args))
    }

    #[doc(hidden)]
    #[must_use]
    pub fn __with_preview(self, describe: impl Fn(&Args, &Call) -> Result<String> + Send + Sync + 'static) -> Self {
        self.with_describing(move |judged| describe(&judged.shown, &judged.call))
    }

    /// Like [`with_preview_fn`](Self::with_preview_fn), with the arguments read as an `A`, and the call.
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
        self.__with_filter(move |args, _| filter(args))
    }

    #[doc(hidden)]
    #[must_use]
    pub fn __with_filter(self, filter: impl Fn(&Args, &Call) -> Result<Decision> + Send + Sync + 'static) -> Self {
        self.with_deciding(move |judged| filter(&judged.shown, &judged.call))
    }

    /// Like [`with_filter`](Self::with_filter), with the arguments read as an `A`, and the call.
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

    /// Lists what a call needs, such as each command of a line. A grant then covers only those items, in that working
    /// folder, and the rules in `permissions` can name them.
    ///
    /// An empty list or an error means that the call is asked about, and can be allowed only once. An empty item does
    /// the same, and lets the other items still meet the rules that deny them.
    ///
    /// A rule's `*` matches any text of an item, so give each command of a shell's line as an item of its own.
    ///
    /// ```
    /// let approval = helve::Approval::new()
    ///     .with_covers(|args, _| Ok(vec![args["host"].as_str().unwrap_or_default().to_owned()]));
    /// ```
    #[must_use]
    pub fn with_covers(self, covers: impl Fn(&Args, &Call) -> Result<Vec<String>> + Send + Sync + 'static) -> Self {
        self.with_covering(move |judged| covers(&judged.shown, &judged.call))
    }

    pub(crate) fn with_covering(
        self,
        covers: impl Fn(JudgedCall) -> Result<Vec<String>> + Send + Sync + 'static,
    ) -> Self {
        Self { covers: Some(Arc::new(covers)), ..self }
    }

    /// Computes the changes that a call would make. The person is shown them in the place of its arguments.
    #[must_use]
    pub fn with_diff(self, diff: impl Fn(&Args, &Call) -> Result<Vec<Diff>> + Send + Sync + 'static) -> Self {
        self.with_diffing(move |judged| diff(&judged.shown, &judged.call))
    }

    pub(crate) fn with_diffing(self, diff: impl Fn(JudgedCall) -> Result<Vec<Diff>> + Send + Sync + 'static) -> Self {
        Self { diff: Some(Arc::new(diff)), ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __has_covers(&self) -> bool {
        self.covers.is_some()
    }

    #[doc(hidden)]
    #[inline]
    pub fn __covers(&self, judged: JudgedCall) -> Result<Vec<String>> {
        self.covers.as_ref().map_or(Ok(Vec::new()), |covers| covers(judged))
    }

    #[doc(hidden)]
    #[inline]
    pub fn __diffs(&self, judged: JudgedCall) -> Result<Vec<Diff>> {
        self.diff.as_ref().map_or(Ok(Vec::new()), |diff| diff(judged))
    }

    /// The keys of the functions that it has.
    #[doc(hidden)]
    pub fn __judges(&self) -> Vec<&'static str> {
        let (filter, preview) = (self.filter.is_some(), self.describe.is_some());
        let all = [
            ("filter", filter),
            ("preview", preview),
            ("covers", self.covers.is_some()),
            ("diff", self.diff.is_some()),
        ];
        all.into_iter().filter_map(|(key, is_there)| is_there.then_some(key)).collect()
    }

    #[doc(hidden)]
    pub fn __copy() -> Self {
        Self { is_copy: true, ..Self::default() }
    }

    #[doc(hidden)]
    pub fn __is_copy(&self) -> bool {
        self.is_copy
    }

    /// Whether judging a call runs any of the author's code.
    #[doc(hidden)]
    #[inline]
    pub fn __has_judges(&self) -> bool {
        self.filter.is_some() || self.describe.is_some() || self.covers.is_some() || self.diff.is_some()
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
