//! Tells which call a streamed piece belongs to. Servers leave out, repeat and change both indexes and ids.

use helve::model::{ProviderError, ToolCall};
use serde_json::{Map, Value};

use super::fields;
use crate::json::{object, set, take, text, written};
use crate::reading::{SeenCalls, require_room};

#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    nesting: Nesting,
    /// What the vendor adds, such as Gemini's `extra_content`.
    others: Map<String, Value>,
}

/// Follows JSON text just far enough to know where its object ends.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    has_closed: bool,
}

impl Calls {
    pub(super) fn add(&mut self, mut piece: Value) -> Result<(), ProviderError> {
        let (index, id, function) =
            (take(&mut piece, "index").as_u64(), take(&mut piece, "id"), take(&mut piece, "function"));
        let (id, name, more) = (text(&id), text(&function["name"]), written(&function["arguments"]));
        let same_place = |call: &Call| index.is_none() || call.index == index;
        let same_id = |call: &Call| id.is_empty() || call.id.is_empty() || call.id == id;
        let by_id = self.0.iter().rposition(|call| same_place(call) && same_id(call));
        // Some servers give each piece a new id, so only a name can open a second call in one place.
        let known = by_id.or_else(|| self.0.iter().rposition(|call| name.is_empty() && same_place(call)));
        let place = match known {
            Some(place) if !self.0[place].is_followed_by(id, name, &more) => place,
            _ => {
                require_room(self.0.len())?;
                let repeated = known.map(|place| &self.0[place]).filter(|_| name.is_empty());
                self.0.push(Call {
                    index,
                    name: repeated.map(|it| it.name.clone()).unwrap_or_default(),
                    ..Call::default()
                });
                self.0.len() - 1
            }
        };
        self.0[place].extend(id, name, &more, piece);
        Ok(())
    }

    /// Each call, and the form in which it came.
    pub(super) fn finish(self) -> impl Iterator<Item = (ToolCall, Value)> {
        let mut seen = SeenCalls::default();
        let calls = self.0.into_iter().map(|call| {
            let mut as_it_came = Value::Object(call.others);
            let function = object([("name", call.name.as_str().into()), ("arguments", call.arguments.as_str().into())]);
            set(&mut as_it_came, "id", Some(call.id.as_str()));
            set(&mut as_it_came, "function", Some(function));
            let made = ToolCall::new(call.id, call.name, call.arguments);
            match as_it_came["extra_content"]["google"]["thought_signature"].as_str() {
                Some(signature) => (made.with_signature(signature), as_it_came),
                None => (made, as_it_came),
            }
        });
        calls.filter(move |(call, _)| seen.is_new(call))
    }
}

impl Call {
    /// Whether a piece opens the next call, where neither its index nor its id says so.
    fn is_followed_by(&self, id: &str, name: &str, more: &str) -> bool {
        let reopens = self.nesting.has_closed && more.trim_start().starts_with('{');
        if name.is_empty() {
            return reopens && (id == self.id && !id.is_empty());
        }
        let is_renamed = !self.name.is_empty() && self.name != name;
        is_renamed || reopens || (more.is_empty() && self.id.is_empty() && self.nesting.has_closed)
    }

    fn extend(&mut self, id: &str, name: &str, more: &str, others: Value) {
        for (known, given) in [(&mut self.id, id), (&mut self.name, name)] {
            if known.is_empty() {
                given.clone_into(known);
            }
        }
        self.arguments += more;
        self.nesting.follow(more);
        if let Value::Object(others) = others {
            fields::merge(&mut self.others, others);
        }
    }
}

impl Nesting {
    fn follow(&mut self, more: &str) {
        for byte in more.bytes() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.in_string => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' => self.depth += 1,
                b'}' => {
                    self.depth = self.depth.saturating_sub(1);
                    self.has_closed = self.depth == 0;
                }
                _ => {}
            }
        }
    }
}
