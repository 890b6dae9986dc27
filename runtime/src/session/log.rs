//! The session log: a header line, then one JSON entry a line, only ever appended to.

use helve::model::{Message, Thinking, Usage};
use helve::{Diff, Mode};
use helve_core::redact::{Redact, Redactor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::consents::Yes;
use crate::{Error, ErrorKind};

/// Each version only adds to the one before, so one reader takes all, and a resumed log keeps its header.
const VERSION: u32 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    version: u32,
    pub(crate) id: String,
    pub(crate) participant: String,
    /// Milliseconds since 1970.
    pub(crate) created: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) forked_from: Option<String>,
    /// The working folder that it was started in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) folder: Option<String>,
}

impl Header {
    pub(super) fn new(id: &str, participant: &str) -> Self {
        let (id, participant) = (id.to_owned(), participant.to_owned());
        Self { version: VERSION, id, participant, created: helve_core::ids::now(), forked_from: None, folder: None }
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
        /// Milliseconds since 1970. Only to be shown, so a program that doesn't know it loses nothing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<u64>,
    },
    /// The model's reply. Its calls are logged here, before any of them runs.
    Reply {
        message: Message,
        model: String,
        usage: Usage,
        /// A hash of what its reasoning is bound to.
        binding: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<u64>,
    },
    Result {
        message: Message,
        /// What is kept of a result that the model sees only the start of.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        whole: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        details: Option<Value>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        metadata: Vec<(String, Value)>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        diffs: Vec<Diff>,
        /// The name of its kind of error, only to be shown.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        failure: Option<String>,
    },
    /// What is kept of a long outcome of an approval, for paging.
    Whole {
        id: String,
        text: String,
    },
    /// From here on the model sees this in the place of the first `covers` messages.
    Summary {
        text: String,
        covers: usize,
        /// How many messages there were. If there are fewer now, lines were removed, and `covers` is too high.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        of: Option<usize>,
        /// The place of one of those that the model still sees.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        keeps: Option<usize>,
    },
    /// A run ended without an answer. The model doesn't see this.
    Failed {
        error: String,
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
    /// A yes for all calls of a tool, in logs before version 3.
    Grant(String),
    Approved(Yes),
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
            Self::Result { message, whole, details, metadata, diffs, .. } => {
                diffs.redact(redactor);
                message.redact(redactor);
                whole.redact(redactor);
                details.redact(redactor);
                for (_namespace, value) in metadata {
                    value.redact(redactor);
                }
            }
            Self::Whole { text, .. } | Self::Summary { text, .. } | Self::Name(text) | Self::Failed { error: text } => {
                text.redact(redactor)
            }
            Self::Approved(yes) => yes.redact(redactor),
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
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tail {
    Whole,
    /// It is an entry, but the newline is missing.
    Unended,
    /// A write was cut short, from this offset on.
    Torn(u64),
}

/// Why a log can't be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum LogError {
    #[error("session `{id}` has format version {version}, and this program reads {VERSION}; upgrade it")]
    Version { id: String, version: u64 },
    // Unlike any other line it can't just be removed, as it says whose session this is.
    #[error(
        "sessions/{id}.jsonl is damaged at line {line}, column {column}; mend it, so that the log starts with a line \
         like {{\"version\":1,\"id\":\"{id}\",\"participant\":\"owner\",\"created\":0}}"
    )]
    Header { id: String, line: usize, column: usize },
    // The parser's own error is not the source, as it may quote what a participant said.
    #[error("sessions/{id}.jsonl is damaged at line {line}, column {column}; mend or remove that line")]
    Entry { id: String, line: usize, column: usize },
}

impl From<LogError> for Error {
    fn from(error: LogError) -> Self {
        ErrorKind::Storage.caused_by(error)
    }
}

/// Takes a log one line at a time.
pub(super) struct Parser<'a> {
    id: &'a str,
    /// `None` before the first line, and for a log whose very header is torn.
    pub(super) header: Option<Header>,
    pub(super) tail: Tail,
    /// How many lines have been taken.
    pub(super) lines: usize,
    offset: u64,
}

impl<'a> Parser<'a> {
    pub(super) fn new(id: &'a str) -> Self {
        Self { id, header: None, tail: Tail::Whole, lines: 0, offset: 0 }
    }

    /// Takes a line with its newline, and gives its entry if it is one.
    pub(super) fn take(&mut self, line: &[u8]) -> Result<Option<Entry>, LogError> {
        self.lines += 1;
        let parsed = match self.header {
            _ if line.trim_ascii().is_empty() => Ok(None),
            Some(_) => serde_json::from_slice(line).map(Some).map_err(|error| LogError::Entry {
                id: self.id.to_owned(),
                line: self.lines,
                column: error.column(),
            }),
            None => self.take_header(line).map(|()| None),
        };
        if !line.ends_with(b"\n") {
            if let Err(LogError::Header { .. } | LogError::Entry { .. }) = parsed {
                self.tail = Tail::Torn(self.offset);
                return Ok(None);
            }
            self.tail = Tail::Unended;
        }
        self.offset += line.len() as u64;
        parsed
    }

    fn take_header(&mut self, line: &[u8]) -> Result<(), LogError> {
        let (id, number) = (self.id, self.lines);
        let damaged =
            |error: serde_json::Error| LogError::Header { id: id.to_owned(), line: number, column: error.column() };
        let first: Value = serde_json::from_slice(line).map_err(damaged)?;
        if let Some(version) = first["version"].as_u64().filter(|version| *version > u64::from(VERSION)) {
            return Err(LogError::Version { id: id.to_owned(), version });
        }
        self.header = Some(serde_json::from_slice(line).map_err(damaged)?);
        Ok(())
    }
}

/// Hands each entry to `visit`, and gives the parser as the log's end leaves it.
pub(super) fn read<'a>(id: &'a str, log: &[u8], mut visit: impl FnMut(Entry)) -> Result<Parser<'a>, LogError> {
    let mut parser = Parser::new(id);
    for line in log.split_inclusive(|byte| *byte == b'\n') {
        if let Some(entry) = parser.take(line)? {
            visit(entry);
        }
    }
    Ok(parser)
}
