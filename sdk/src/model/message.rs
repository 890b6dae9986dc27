//! The runtime's session log stores these types as they serialise, so their field names are a format.

use std::sync::Arc;

use serde_json::Value;

/// One message of a conversation. Cloning it is cheap.
///
/// A [`template`](crate::template) returns them, and a [`BeforeModel`](crate::events::BeforeModel) hook edits them.
///
/// ```
/// use helve::model::{Message, Part, Role};
///
/// let example = [Message::user("Name a colour."), Message::new(Role::Assistant, [Part::Text("Teal.".into())])];
/// assert_eq!(example[1].text(), "Teal.");
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Message {
    role: Role,
    parts: Arc<[Part]>,
    #[cfg_attr(feature = "serialize", serde(default, skip_serializing_if = "Option::is_none"))]
    raw: Option<Arc<Value>>,
}

/// Two messages are equal if they say the same, whatever their [raw](Message::raw) forms.
impl PartialEq for Message {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.role == other.role && self.parts == other.parts
    }
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The person, or an extension that is named in the text.
    User,
    /// The model.
    Assistant,
    /// A tool.
    Tool,
}

named!(Role { User = "user", Assistant = "assistant", Tool = "tool" });

/// One piece of a [`Message`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Part {
    /// Text.
    Text(String),
    /// A picture. [`Part::image`] makes one.
    #[non_exhaustive]
    Image {
        /// Its media type.
        mime: String,
        /// Its bytes, in Base64.
        base64: String,
    },
    /// The model's thinking.
    Reasoning(Reasoning),
    /// A call that the model makes.
    Call(ToolCall),
    /// The answer to a call.
    Result(ToolResult),
    /// A PDF file. [`Part::document`] makes one.
    #[non_exhaustive]
    Document {
        /// Its name, which the model may be shown.
        name: String,
        /// Its bytes, in Base64.
        base64: String,
    },
}

impl Part {
    /// A picture of this media type, with its bytes in Base64.
    pub fn image(mime: impl Into<String>, base64: impl Into<String>) -> Self {
        Self::Image { mime: mime.into(), base64: base64.into() }
    }

    /// A PDF file of this name, with its bytes in Base64.
    pub fn document(name: impl Into<String>, base64: impl Into<String>) -> Self {
        Self::Document { name: name.into(), base64: base64.into() }
    }
}

impl Message {
    /// A message of these parts.
    pub fn new(role: Role, parts: impl IntoIterator<Item = Part>) -> Self {
        Self { role, parts: parts.into_iter().collect(), raw: None }
    }

    /// A message from the person.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new(Role::User, [Part::Text(text.into())])
    }

    properties! {
        /// Who it is from.
        copy role: Role;
        /// Its pieces, in order.
        list parts: Part;
    }

    /// A reply as its provider [gave it](super::Reply::raw), for that provider to send back.
    ///
    /// It is there only in requests to the model that wrote it. A message that is redacted, or made anew from its
    /// parts, has none.
    #[inline]
    pub fn raw(&self) -> Option<&Value> {
        self.raw.as_deref()
    }

    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn __with_raw(mut self, raw: Option<Arc<Value>>) -> Self {
        self.raw = raw;
        self
    }

    /// Its text and the text of its results.
    #[inline]
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Result(result) => Some(result.text()),
            _ => None,
        });
        texts.collect()
    }

    /// The calls that it makes.
    #[inline]
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::Call(call) => Some(call),
            _ => None,
        })
    }
}

/// A block of thinking, kept whole so that it can be sent back.
///
/// ```
/// use helve::model::{Part, Reasoning};
///
/// let thought = Part::Reasoning(Reasoning::default().with_text("A tool can add these.").with_signature("c2ln"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Reasoning {
    #[cfg_attr(feature = "serialize", serde(default, skip_serializing_if = "Option::is_none"))]
    text: Option<String>,
    #[cfg_attr(feature = "serialize", serde(default, skip_serializing_if = "Option::is_none"))]
    signature: Option<String>,
    #[cfg_attr(feature = "serialize", serde(default, skip_serializing_if = "Option::is_none"))]
    opaque: Option<Value>,
}

impl Reasoning {
    properties! {
        /// The thinking, where the provider shows it.
        maybe_text text / with_text;
        /// The provider's signature or encrypted form of it.
        maybe_text signature / with_signature;
        /// A block that only the provider can read.
        maybe opaque / with_opaque: Value;
    }
}

/// A call as the model wrote it.
///
/// Its arguments stay text, as they may be no JSON at all. The pipeline then tells the model so.
///
/// ```
/// let call = helve::model::ToolCall::new("call_1", "add", r#"{"a": 2, "b": 3}"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ToolCall {
    id: String,
    name: String,
    arguments: String,
    #[cfg_attr(feature = "serialize", serde(default, skip_serializing_if = "Option::is_none"))]
    signature: Option<String>,
}

impl ToolCall {
    /// A call. The session replaces an id that is empty or already used.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), signature: None }
    }

    properties! {
        /// What pairs it with its result.
        text id / with_id;
        /// The tool's name.
        text name;
        /// The arguments as text, which may not be valid JSON.
        text arguments;
        /// The signature of the thinking that led to it.
        maybe_text signature / with_signature;
    }
}

/// The answer to a [`ToolCall`].
///
/// ```
/// use helve::model::{ToolCall, ToolResult};
///
/// let result = ToolResult::new(&ToolCall::new("call_1", "add", "{}"), "`a` is required", true);
/// assert_eq!(result.id(), "call_1");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ToolResult {
    id: String,
    name: String,
    text: String,
    is_error: bool,
}

impl ToolResult {
    /// The answer to this call.
    pub fn new(call: &ToolCall, text: impl Into<String>, is_error: bool) -> Self {
        Self { id: call.id.clone(), name: call.name.clone(), text: text.into(), is_error }
    }

    properties! {
        /// The call's id.
        text id;
        /// The tool's name.
        text name;
        /// What the model reads.
        text text / with_text;
        /// Whether the call failed.
        copy is_error: bool;
    }
}
