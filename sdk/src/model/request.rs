use std::sync::Arc;

use serde_json::Value;

use super::Message;
use crate::{Args, Secret};

/// How hard a model thinks before it answers. A model that lacks a level is given the nearest that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a scale")]
pub enum Thinking {
    Off,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

named!(Thinking {
    Off = "off",
    Minimal = "minimal",
    Low = "low",
    Medium = "medium",
    High = "high",
    XHigh = "xhigh",
    Max = "max",
});

/// Which of its tools a model must call.
///
/// A prompt's `tool_choice` takes one, and so does a request:
///
/// ```
/// use helve::model::{Request, ToolChoice};
///
/// fn search_first(request: Request) -> Request {
///     request.with_tool_choice(ToolChoice::Tool("search".into()))
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// Any or none, as it sees fit.
    #[default]
    Auto,
    /// None.
    None,
    /// At least one.
    Required,
    /// The one of this name.
    Tool(String),
}

/// The JSON Schema that a reply's text must fit.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputSchema {
    schema: Value,
    is_strict: bool,
}

impl OutputSchema {
    #[doc(hidden)]
    #[inline]
    pub fn __new(schema: Value, is_strict: bool) -> Self {
        Self { schema, is_strict }
    }

    properties! {
        /// The schema of an object, in the provider's [`Dialect`].
        value schema: Value;
        /// Whether it keeps the rules of [`Dialect::OpenAiStrict`].
        copy is_strict: bool;
    }
}

/// The subset of JSON Schema that one kind of target takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The schema as it is.
    Mcp,
    /// OpenAI's function calling.
    OpenAi,
    /// OpenAI's strict mode.
    OpenAiStrict,
    /// Anthropic's tool use.
    Anthropic,
    /// Gemini's function calling.
    Gemini,
    /// The grammars of llama.cpp.
    LlamaCpp,
}

named!(Dialect {
    Mcp = "mcp",
    OpenAi = "openai",
    OpenAiStrict = "openai-strict",
    Anthropic = "anthropic",
    Gemini = "gemini",
    LlamaCpp = "llama-cpp",
});

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize))]
pub struct OfferedTool {
    name: String,
    description: String,
    schema: Value,
    // Session logs hold a hash of this form.
    #[cfg_attr(feature = "serialize", serde(rename = "strict"))]
    is_strict: bool,
}

impl OfferedTool {
    #[doc(hidden)]
    #[inline]
    pub fn __new(name: String, description: String, schema: Value, is_strict: bool) -> Self {
        Self { name, description, schema, is_strict }
    }

    properties! {
        /// Its name.
        text name;
        /// What it does.
        text description;
        /// Its parameters, in the provider's [`Dialect`].
        value schema: Value;
        /// Whether the provider should hold the model to the schema.
        copy is_strict: bool;
    }
}

/// All that a [`Provider`](super::Provider) needs for one reply.
///
/// A hook can change it before it is sent. The change is for that request, and not for the log.
///
/// ```
/// use helve::prelude::*;
///
/// #[hook]
/// fn steady(event: &mut BeforeModel) {
///     event.edit(|request| request.with_temperature(0.0).with_header("x-team", "support"));
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Request {
    model: String,
    system: Arc<str>,
    messages: Vec<Message>,
    tools: Arc<[OfferedTool]>,
    thinking: Option<Thinking>,
    temperature: Option<f64>,
    max_tokens: Option<u32>,
    headers: Vec<(String, String)>,
    extra_body: Args,
    base_url: Option<String>,
    api_key: Option<Secret>,
    stop_sequences: Vec<String>,
    tool_choice: ToolChoice,
    output_schema: Option<OutputSchema>,
    context_window: Option<u64>,
    has_cache_marks: Option<bool>,
}

impl Request {
    properties! {
        /// The model's name at its provider.
        text model / with_model;
        /// The system prompt.
        text system / with_system;
        /// The conversation so far.
        list messages / with_messages: Message;
        /// The tools on offer.
        list tools / with_tools: OfferedTool;
        /// The thinking level, unless the model's own default applies.
        maybe_copy thinking / with_thinking: Thinking;
        /// The sampling temperature.
        maybe_copy temperature / with_temperature: f64;
        /// The most tokens that the reply may have.
        maybe_copy max_tokens / with_max_tokens: u32;
        /// Texts before which the reply ends.
        list stop_sequences / with_stop_sequences: String;
        /// Which tool the model must call.
        value tool_choice / with_tool_choice: ToolChoice;
        /// What the reply must fit, if the provider is to hold the model to it.
        maybe output_schema: OutputSchema;
        /// The window that the session counts on, if it knows one.
        maybe_copy context_window / with_context_window: u64;
        /// Further HTTP headers.
        list headers: (String, String);
        /// Further top-level fields of the HTTP body.
        value extra_body: Args;
        /// Where to send it, unless the provider's usual address applies.
        maybe_text base_url / with_base_url;
        /// The credential of the account in use. Hooks don't see it.
        maybe api_key / with_api_key: Secret;
    }

    /// The provider's setting `cache_marks`, on its way to a built-in adapter.
    #[doc(hidden)]
    #[inline]
    pub fn __has_cache_marks(&self) -> Option<bool> {
        self.has_cache_marks
    }

    #[doc(hidden)]
    #[inline]
    pub fn __with_cache_marks(self, has_marks: bool) -> Self {
        Self { has_cache_marks: Some(has_marks), ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __with_output_schema(self, schema: OutputSchema) -> Self {
        Self { output_schema: Some(schema), ..self }
    }

    /// Adds an HTTP header.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets a top-level field of the HTTP body.
    #[must_use]
    pub fn with_body_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.extra_body.insert(name.into(), value.into());
        self
    }
}
