use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use crate::Diff;
use crate::writing::{self, Unwritable};

/// The result of a call: text, media and resources, and whether it failed.
///
/// A tool that has only text or a value returns that, and Helve makes the `Output`. Return one yourself for a picture,
/// for several pieces, or for [details](Self::with_details) that a host should see and the model should not.
///
/// ```
/// use helve::prelude::*;
///
/// # fn draw() -> Vec<u8> { Vec::new() }
/// /// Draws this year's sales.
/// #[tool(read_only)]
/// fn sales() -> Output {
///     Output::text("Sales by month").with_image("image/png", draw()).with_details("took 40 ms")
/// }
///
/// assert_eq!(sales().content().len(), 2);
/// ```
///
/// Whoever calls a tool gets one too, also if the call failed:
///
/// ```
/// let output = helve::Output::error("there is no order 17");
/// assert_eq!((output.is_error(), output.to_text().as_str()), (true, "there is no order 17"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output(pub(crate) Box<Fields>);

/// Behind one pointer, because a call moves its output many times.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fields {
    pub(crate) content: Pieces,
    pub(crate) value: Option<Value>,
    pub(crate) details: Option<Value>,
    pub(crate) metadata: Vec<(String, Value)>,
    pub(crate) diffs: Vec<Diff>,
    failure: Option<Failure>,
}

/// Nearly every output has one piece, which then needs no list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Pieces {
    #[default]
    None,
    One(Content),
    Several(Vec<Content>),
}

impl Pieces {
    #[inline]
    pub(crate) fn as_mut_slice(&mut self) -> &mut [Content] {
        match self {
            Self::None => &mut [],
            Self::One(piece) => std::slice::from_mut(piece),
            Self::Several(pieces) => pieces,
        }
    }
}

/// One piece of an [`Output`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Content {
    /// Plain text.
    Text(String),
    /// A picture.
    #[non_exhaustive]
    Image { mime: String, data: Vec<u8> },
    /// A sound.
    #[non_exhaustive]
    Audio { mime: String, data: Vec<u8> },
    /// A text document with an address.
    #[non_exhaustive]
    Resource { uri: String, mime: String, text: String },
    /// A binary document with an address.
    #[non_exhaustive]
    Blob { uri: String, mime: String, data: Vec<u8> },
    /// The address of a document that is not included.
    #[non_exhaustive]
    Link { uri: String, name: String },
}

/// Why a call gave an error result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// No tool has that name.
    UnknownTool,
    /// The arguments don't fit the schema.
    BadArguments,
    /// A hook, a gate or a person said no.
    Refused,
    /// The call is stored until someone approves it.
    Pending,
    /// The tool returned an error.
    Failed,
    /// The tool panicked.
    Panicked,
    /// The tool ran past its time limit.
    TimedOut,
    /// The caller stopped the call.
    Cancelled,
    /// There is no resource at that address.
    NotFound,
}

named!(Failure {
    UnknownTool = "unknown_tool",
    BadArguments = "bad_arguments",
    Refused = "refused",
    Pending = "pending",
    Failed = "failed",
    Panicked = "panicked",
    TimedOut = "timed_out",
    Cancelled = "cancelled",
    NotFound = "not_found",
});

impl Output {
    /// A success with no content yet.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// A success that is this text.
    pub fn text(text: impl Into<String>) -> Self {
        let mut output = Self::new();
        output.0.content = Pieces::One(Content::Text(text.into()));
        output
    }

    /// A success that is this value, as text and as structured data. A string is just text.
    ///
    /// The text is what `serde_json::to_string` writes. It is an error result if that fails, or if the value has a NaN
    /// or an infinity, which JSON lacks.
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Self {
        Self::written(writing::to_text(value))
    }

    fn written(text: Result<String, Unwritable>) -> Self {
        let read = text.and_then(|text| Ok((writing::read_back(&text)?, text)));
        match read {
            Ok((Value::String(text), _)) => Self::text(text),
            Ok((value, text)) => Self::text(text).with_value(value),
            Err(why) => Self::error(format_args!("the result can't be written as JSON: {why}")),
        }
    }

    /// An error result.
    pub fn error(message: impl Display) -> Self {
        Self::text(format!("{message:#}")).with_failure(Failure::Failed)
    }

    #[inline]
    fn with(mut self, content: Content) -> Self {
        self.0.content = match std::mem::take(&mut self.0.content) {
            Pieces::None => Pieces::One(content),
            Pieces::One(first) => Pieces::Several(vec![first, content]),
            Pieces::Several(mut pieces) => {
                pieces.push(content);
                Pieces::Several(pieces)
            }
        };
        self
    }

    /// Adds text.
    #[must_use]
    pub fn with_text(self, text: impl Into<String>) -> Self {
        self.with(Content::Text(text.into()))
    }

    /// Adds a picture.
    #[must_use]
    pub fn with_image(self, mime: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        self.with(Content::Image { mime: mime.into(), data: data.into() })
    }

    /// Adds a sound.
    #[must_use]
    pub fn with_audio(self, mime: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        self.with(Content::Audio { mime: mime.into(), data: data.into() })
    }

    /// Adds a text document.
    #[must_use]
    pub fn with_resource(self, uri: impl Into<String>, mime: impl Into<String>, text: impl Into<String>) -> Self {
        self.with(Content::Resource { uri: uri.into(), mime: mime.into(), text: text.into() })
    }

    /// Adds a binary document.
    #[must_use]
    pub fn with_blob(self, uri: impl Into<String>, mime: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        self.with(Content::Blob { uri: uri.into(), mime: mime.into(), data: data.into() })
    }

    /// Adds a link to a document.
    #[must_use]
    pub fn with_link(self, uri: impl Into<String>, name: impl Into<String>) -> Self {
        self.with(Content::Link { uri: uri.into(), name: name.into() })
    }

    /// The pieces, in order.
    #[inline]
    pub fn content(&self) -> &[Content] {
        match &self.0.content {
            Pieces::None => &[],
            Pieces::One(piece) => std::slice::from_ref(piece),
            Pieces::Several(pieces) => pieces,
        }
    }

    /// The result as structured data, for MCP clients and workflows.
    #[inline]
    pub fn value(&self) -> Option<&Value> {
        self.0.value.as_ref()
    }

    /// Sets [`value`](Self::value).
    #[inline]
    #[must_use]
    pub fn with_value(mut self, value: impl Into<Value>) -> Self {
        self.0.value = Some(value.into());
        self
    }

    /// Data for hooks and the host's events. It is logged with the session, and never shown to the model.
    #[inline]
    pub fn details(&self) -> Option<&Value> {
        self.0.details.as_ref()
    }

    /// Sets [`details`](Self::details).
    #[inline]
    #[must_use]
    pub fn with_details(mut self, details: impl Into<Value>) -> Self {
        self.0.details = Some(details.into());
        self
    }

    /// The changes that the call made to files. The person is shown them, and the model is not.
    #[inline]
    pub fn diffs(&self) -> &[Diff] {
        &self.0.diffs
    }

    /// Adds one of the [`diffs`](Self::diffs).
    #[must_use]
    pub fn with_diff(mut self, diff: Diff) -> Self {
        self.0.diffs.push(diff);
        self
    }

    /// What hooks wrote, by [`Namespace`](crate::Namespace).
    #[inline]
    pub fn metadata(&self) -> &[(String, Value)] {
        &self.0.metadata
    }

    /// Why the call failed, if it did.
    #[inline]
    pub fn failure(&self) -> Option<Failure> {
        self.0.failure
    }

    /// Sets [`failure`](Self::failure).
    #[inline]
    #[must_use]
    pub fn with_failure(mut self, failure: Failure) -> Self {
        self.0.failure = Some(failure);
        self
    }

    /// Whether this is an error result.
    #[inline]
    pub fn is_error(&self) -> bool {
        self.0.failure.is_some()
    }

    /// All content as text, one piece after another. Media are named in brackets.
    pub fn to_text(&self) -> String {
        let mut all = String::new();
        for piece in self.content() {
            if !all.is_empty() {
                all.push('\n');
            }
            match piece {
                Content::Text(text) => all += text,
                Content::Resource { uri, text, .. } => all += &format!("[{uri}]\n{text}"),
                Content::Image { mime, data } | Content::Audio { mime, data } => {
                    all += &format!("[{mime}, {} bytes]", data.len());
                }
                Content::Blob { uri, mime, data } => all += &format!("[{uri}: {mime}, {} bytes]", data.len()),
                Content::Link { uri, name } => all += &format!("[{name}: {uri}]"),
            }
        }
        all
    }
}
