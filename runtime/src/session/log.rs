//! The session log: a header line, then one JSON entry a line, only ever appended to.

use helve::Mode;
use helve::model::{Message, Thinking, Usage};
use helve_core::redact::{Redact, Redactor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    version: u32,
    pub(crate) id: String,
    pub(crate) participant: String,
    /// Milliseconds since 1970.
    pub(crate) created: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) forked_from: Option<String>,
}

impl Header {
    pub(super) fn new(id: &str, participant: &str) -> Self {
        let (id, participant) = (id.to_owned(), participant.to_owned());
        Self { version: VERSION, id, participant, created: helve_core::ids::now(), forked_from: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// What the model is told, by the person or by someone who is named in the text.
    Said {
        message: Message,
        /// The pending approval whose outcome this is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        settles: Option<String>,
    },
    /// The model's reply. Its calls are logged here, before any of them runs.
    Reply {
        message: Message,
        model: String,
        usage: Usage,
        /// A hash of what its reasoning is bound to.
        binding: String,
    },
    Result {
        message: Message,
        /// All of a result that the model sees only the start of.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        whole: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        details: Option<Value>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        metadata: Vec<(String, Value)>,
    },
    /// All of a long outcome of an approval, for paging.
    Whole {
        id: String,
        text: String,
    },
    /// From here on the model sees this in the place of the first `covers` messages.
    Summary {
        text: String,
        covers: usize,
    },
    /// Used by a sub-agent or a summary.
    Spent(Usage),
    Name(String),
    Model(String),
    Thinking(Thinking),
    Mode(Mode),
    Profile(String),
    Tools(Vec<String>),
    /// What the model was last told of the mode and the profile.
    Announced {
        mode: Mode,
        profile: Option<String>,
    },
    Grant(String),
    Pending(String),
    Custom {
        kind: String,
        data: Value,
    },
}

impl Redact for Entry {
    fn redact(&mut self, redactor: &Redactor) {
        match self {
            Self::Said { message, .. } | Self::Reply { message, .. } => message.redact(redactor),
            Self::Result { message, whole, details, metadata } => {
                message.redact(redactor);
                whole.redact(redactor);
                details.redact(redactor);
                for (_namespace, value) in metadata {
                    value.redact(redactor);
                }
            }
            Self::Whole { text, .. } | Self::Summary { text, .. } | Self::Name(text) => text.redact(redactor),
            Self::Custom { data, .. } => data.redact(redactor),
            // These hold only names, ids and numbers.
            Self::Spent(_)
            | Self::Model(_)
            | Self::Thinking(_)
            | Self::Mode(_)
            | Self::Profile(_)
            | Self::Tools(_)
            | Self::Announced { .. }
            | Self::Grant(_)
            | Self::Pending(_) => {}
        }
    }
}

pub(super) fn write_line(log: &mut Vec<u8>, line: &impl Serialize) {
    // Only a map with keys that aren't text can fail, and no entry has one.
    log.append(&mut serde_json::to_vec(line).unwrap_or_default());
    log.push(b'\n');
}

/// What a log's last line needs before more can be appended.
#[derive(PartialEq)]
pub(super) enum Tail {
    Whole,
    /// It is an entry, but the newline is missing.
    Unended,
    /// A write was cut short, from this offset on.
    Torn(u64),
}

/// Hands each entry to `visit`. A log whose very header is torn has none.
pub(super) fn read(id: &str, log: &[u8], mut visit: impl FnMut(Entry)) -> Result<(Option<Header>, Tail), String> {
    let (mut header, mut offset): (Option<Header>, usize) = (None, 0);
    for (number, line) in (1..).zip(log.split_inclusive(|byte| *byte == b'\n')) {
        let parsed = match header {
            _ if line.trim_ascii().is_empty() => Ok(()),
            Some(_) => serde_json::from_slice(line).map(&mut visit),
            None => match serde_json::from_slice::<Value>(line) {
                Ok(first) if first["version"].as_u64().is_some_and(|version| version > u64::from(VERSION)) => {
                    let version = &first["version"];
                    return Err(format!(
                        "session `{id}` has format version {version}, and this program reads {VERSION}; upgrade it"
                    ));
                }
                first => first.and_then(serde_json::from_value).map(|first| header = Some(first)),
            },
        };
        match parsed {
            Ok(()) if line.ends_with(b"\n") => offset += line.len(),
            Ok(()) => return Ok((header, Tail::Unended)),
            Err(_) if !line.ends_with(b"\n") => return Ok((header, Tail::Torn(offset as u64))),
            Err(error) => {
                let column = error.column();
                return Err(format!(
                    "sessions/{id}.jsonl is damaged at line {number}, column {column}; mend or remove that line"
                ));
            }
        }
    }
    Ok((header, Tail::Whole))
}
