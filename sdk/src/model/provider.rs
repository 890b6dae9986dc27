use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use super::{Part, Request};
use crate::BoxFuture;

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
}

/// A model's whole reply.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    parts: Vec<Part>,
    stop: StopReason,
    usage: Usage,
}

impl Reply {
    /// A reply of these parts.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Self {
        Self::default().with_parts(parts)
    }

    properties! {
        /// Its thinking, text and calls.
        list parts / with_parts: Part;
        /// Why it ended.
        copy stop / with_stop: StopReason;
        /// What it used.
        copy usage / with_usage: Usage;
    }
}

/// Tokens used, and their cost.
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

/// Why an attempt gave no reply.
#[derive(Clone, Debug)]
pub struct ProviderError {
    message: String,
    is_transient: bool,
    retry_after: Option<Duration>,
}

impl ProviderError {
    /// Trying again would not help: a bad key, a bad request.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_transient: false, retry_after: None }
    }

    /// Trying again may help: overload, a rate limit, a broken connection.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { is_transient: true, ..Self::fatal(message) }
    }

    properties! {
        /// Whether trying again may help.
        copy is_transient: bool;
        /// How long the provider asked us to wait.
        maybe_copy retry_after / with_retry_after: Duration;
    }
}

impl fmt::Display for ProviderError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ProviderError {}
