use std::ops::AddAssign;
use std::sync::Arc;

use serde_json::Value;

use super::{Part, ProviderError, Request};
use crate::BoxFuture;
use crate::catalog::Model;

/// Something that answers a [`Request`]. The session does the retrying.
///
/// ```
/// use helve::BoxFuture;
/// use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request};
///
/// struct Parrot;
///
/// impl Provider for Parrot {
///     fn reply<'a>(
///         &'a self,
///         request: &'a Request,
///         stream: &'a (dyn Fn(Delta<'_>) + Sync),
///     ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
///         Box::pin(async move {
///             let text = request.messages().last().map(|last| last.text()).unwrap_or_default();
///             stream(Delta::Text(&text));
///             Ok(Reply::new([Part::Text(text)]))
///         })
///     }
/// }
/// ```
pub trait Provider: Send + Sync + 'static {
    /// Makes one attempt, passing text to `stream` as it arrives, and returns the whole reply.
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>>;

    /// Tells what it knows of the request's model: its window, output limit, capabilities and prices.
    ///
    /// The request has an address and a key, and no messages. A host asks once for each model, and waits two seconds
    /// for the answer. Only after a [transient](ProviderError::transient) error does it ask again, at the next run.
    /// Settings win over what is told here.
    fn describe<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Option<Model>, ProviderError>> {
        let _ = request;
        Box::pin(std::future::ready(Ok(None)))
    }
}

/// A sign of life from a reply under way. An attempt that gives none for too long is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta<'a> {
    /// More of the answer.
    Text(&'a str),
    /// More thinking.
    Thinking(&'a str),
    /// Something arrived that isn't shown.
    Alive,
    /// Something that the operator should know, such as that a setting had to be left out.
    Notice(&'a str),
}

/// Why a model stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// It had finished, perhaps to wait for its calls.
    #[default]
    Done,
    /// It reached its output limit.
    Length,
    /// The provider's filter stopped it.
    Filtered,
    /// The provider broke off a long turn, and goes on with it at the next request.
    Paused,
}

/// A model's whole reply.
///
/// A [`Provider`] returns it. The session runs its calls, and asks again until a reply has none.
///
/// ```
/// use helve::model::{Part, Reply, ToolCall, Usage};
///
/// let call = ToolCall::new("call_1", "add", r#"{"a": 2, "b": 3}"#);
/// let reply = Reply::new([Part::Call(call)]).with_usage(Usage::default().with_input(120).with_output(18));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reply {
    parts: Vec<Part>,
    stop: StopReason,
    usage: Usage,
    stop_detail: Option<String>,
    raw: Option<Arc<Value>>,
}

impl Reply {
    /// A reply of these parts.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Self {
        Self::default().with_parts(parts)
    }

    properties! {
        /// Its thinking, text and calls.
        list parts: Part;
        /// Why it ended.
        copy stop / with_stop: StopReason;
        /// What it used.
        copy usage / with_usage: Usage;
        /// What the provider said of why it stopped, such as the grounds for a refusal.
        maybe_text stop_detail / with_stop_detail;
    }

    /// The reply in its provider's own form. It is logged, and comes back as [`Message::raw`](super::Message::raw).
    #[inline]
    pub fn raw(&self) -> Option<&Value> {
        self.raw.as_deref()
    }

    /// Sets [`raw`](Self::raw). [`with_parts`](Self::with_parts) clears it, as it would no longer say the same.
    #[inline]
    #[must_use]
    pub fn with_raw(mut self, raw: Value) -> Self {
        self.raw = Some(Arc::new(raw));
        self
    }

    /// Sets [`parts`](Self::parts).
    #[must_use]
    pub fn with_parts(mut self, parts: impl IntoIterator<Item = impl Into<Part>>) -> Self {
        self.parts = parts.into_iter().map(Into::into).collect();
        self.raw = None;
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn __shared_raw(&self) -> Option<Arc<Value>> {
        self.raw.clone()
    }
}

/// Tokens used, and their cost.
///
/// ```
/// let mut total = helve::model::Usage::default().with_input(120).with_output(18);
/// total += helve::model::Usage::default().with_output(2);
/// assert_eq!(total.output(), 20);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Usage {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    cost: Option<f64>,
}

impl Usage {
    properties! {
        /// All input tokens, cached or not.
        copy input / with_input: u64;
        /// Output tokens, thinking included.
        copy output / with_output: u64;
        /// The input tokens that were read from the provider's cache.
        copy cache_read / with_cache_read: u64;
        /// The input tokens that were written to it.
        copy cache_write / with_cache_write: u64;
        /// The cost, if the model's prices are known.
        maybe_copy cost / with_cost: f64;
    }
}

impl AddAssign for Usage {
    #[inline]
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
        if let Some(cost) = more.cost {
            *self.cost.get_or_insert_default() += cost;
        }
    }
}
