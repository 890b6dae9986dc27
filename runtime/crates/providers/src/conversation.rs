//! A request's messages, in the order and with the parts that every API takes.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use helve::catalog::Wire;
use helve::model::{Message, Part, Reasoning, Request, Role, ToolCall, ToolResult};
use serde_json::Value;

use crate::json::object;
use crate::lessons::Lessons;
use crate::media::{Media, MediaRoom, Medium};

/// Introduces the pictures of tool results, which most APIs take only from the user.
const IMAGES: &str = "The images of the tool results above:";

pub(crate) enum Turn<'a> {
    User(Vec<Content<'a>>),
    Model(Said<'a>),
    /// All results of one reply, as nothing may come between them.
    Results(Vec<&'a ToolResult>),
}

pub(crate) enum Content<'a> {
    Text(Cow<'a, str>),
    Media(Media<'a>),
}

/// One of the model's replies.
pub(crate) struct Said<'a> {
    pub(crate) message: &'a Message,
    /// The reply in its API's own form, if this very model wrote it and nobody has changed it.
    pub(crate) payload: Option<&'a Value>,
    is_reasoning_refused: bool,
}

/// A reply's raw form. Session logs hold it, so its keys and those of each API's payload are a format.
pub(crate) fn raw_form(wire: Wire, request: &Request, payload: Value) -> Value {
    object([("api", wire.name().into()), ("model", request.model().into()), ("payload", payload)])
}

impl<'a> Said<'a> {
    fn new(wire: Wire, request: &Request, lessons: &Lessons, message: &'a Message) -> Self {
        let mut said = Self { message, payload: None, is_reasoning_refused: false };
        let is_own = |raw: &&Value| raw["api"] == wire.name() && raw["model"] == request.model();
        let is_foreign = message.raw().is_some_and(|raw| !is_own(&raw));
        said.is_reasoning_refused = is_foreign || lessons.refuses(|| said.fingerprint());
        said.payload = message.raw().filter(|_| !said.is_reasoning_refused).map(|raw| &raw["payload"]);
        said
    }

    /// Its text, unless that is blank.
    pub(crate) fn text(&self) -> Option<String> {
        Some(self.message.text()).filter(|text| !text.trim().is_empty())
    }

    /// Whether it has neither text nor calls. No API takes such a message.
    pub(crate) fn is_empty(&self) -> bool {
        !self.message.parts().iter().any(|part| match part {
            Part::Text(text) => !text.trim().is_empty(),
            other => matches!(other, Part::Call(_)),
        })
    }

    /// The reasoning that may go back when there is no payload.
    pub(crate) fn reasoning(&self) -> impl Iterator<Item = &'a Reasoning> + use<'a> {
        let parts = if self.is_reasoning_refused { &[] } else { self.message.parts() };
        parts.iter().filter_map(|part| match part {
            Part::Reasoning(reasoning) => Some(reasoning),
            _ => None,
        })
    }

    pub(crate) fn signature_of(&self, call: &'a ToolCall) -> Option<&'a str> {
        call.signature().filter(|_| !self.is_reasoning_refused)
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        format!("{:?}", self.message.parts()).hash(&mut hasher);
        hasher.finish()
    }
}

impl Turn<'_> {
    pub(crate) fn fingerprints(&self, medium: Medium) -> Vec<u64> {
        let Self::User(contents) = self else { return Vec::new() };
        let of_medium = contents.iter().filter_map(|content| match content {
            Content::Media(media) if media.medium == medium => Some(media.fingerprint()),
            _ => None,
        });
        of_medium.collect()
    }
}

/// The turns, and a line for the operator on each sort of thing that was left out.
pub(crate) fn turns<'a>(wire: Wire, request: &'a Request, lessons: &Lessons) -> (Vec<Turn<'a>>, Vec<String>) {
    let mut room = MediaRoom::new(wire, lessons);
    let (mut turns, mut notices) = (Vec::new(), Vec::new());
    // Newest first, so that it is old pictures that make way.
    for group in request.messages().chunk_by(|a, b| a.role() == Role::Tool && b.role() == Role::Tool).rev() {
        if group[0].role() == Role::Assistant {
            turns.push(Turn::Model(Said::new(wire, request, lessons, &group[0])));
            continue;
        }
        let setting = match group[0].parts().first() {
            Some(Part::Text(text)) => text,
            Some(Part::Result(result)) => result.id(),
            _ => "",
        };
        let (mut contents, mut results) = (Vec::new(), Vec::new());
        for part in group.iter().flat_map(Message::parts).rev() {
            match (part, Media::of(wire, part).map(|media| room.admit(media?.within(setting)))) {
                (Part::Text(text), _) if !text.trim().is_empty() => contents.push(Content::Text(text.into())),
                (Part::Result(result), _) => results.push(result),
                (_, Some(Ok(media))) => contents.push(Content::Media(media)),
                (_, Some(Err(why))) => {
                    let what = if matches!(part, Part::Image { .. }) { "A picture" } else { "A PDF file" };
                    contents.push(Content::Text(format!("[{what} is not shown: {why}.]").into()));
                    notices.push(format!("{what} is not shown to the model: {why}."));
                }
                _ => {}
            }
        }
        if !contents.is_empty() {
            contents.extend((group[0].role() == Role::Tool).then_some(Content::Text(IMAGES.into())));
            contents.reverse();
            turns.push(Turn::User(contents));
        }
        if !results.is_empty() {
            results.reverse();
            turns.push(Turn::Results(results));
        }
    }
    turns.reverse();
    (turns, notices)
}

/// A result's text, which no API takes empty.
pub(crate) fn said(result: &ToolResult) -> &str {
    if result.text().trim().is_empty() { "(no output)" } else { result.text() }
}

/// The same for an API that has no flag for errors.
pub(crate) fn marked(result: &ToolResult) -> String {
    if result.is_error() { format!("Error: {}", said(result)) } else { said(result).to_owned() }
}

/// The texts of a message as one, for an API that takes no more.
pub(crate) fn joined(contents: &[Content<'_>]) -> String {
    let texts = contents.iter().filter_map(|content| match content {
        Content::Text(text) => Some(&**text),
        Content::Media(_) => None,
    });
    texts.collect::<Vec<_>>().join("\n\n")
}
