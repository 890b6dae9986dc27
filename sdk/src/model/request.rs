use std::sync::Arc;

use serde_json::Value;

use super::Message;
use crate::{Args, Secret};

/// How hard a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a scale")]
pub enum Thinking {
    Off,
    Minimal,
    Low,
    Medium,
    High,
}

named!(Thinking { Off = "off", Minimal = "minimal", Low = "low", Medium = "medium", High = "high" });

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
        /// Further HTTP headers.
        list headers: (String, String);
        /// Further top-level fields of the HTTP body.
        value extra_body: Args;
        /// Where to send it, unless the provider's usual address applies.
        maybe_text base_url / with_base_url;
        /// The credential of the account in use. Hooks don't see it.
        maybe api_key / with_api_key: Secret;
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
