//! Why extensions can't be chosen, loaded or created.

use std::sync::Arc;

use crate::redact::Redacted;
use crate::{Error, ErrorKind, Reason, text};

/// The error of another layer, or of an extension's own code.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A name that none of its kind has. It displays with the nearest that there are.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

impl UnknownName {
    pub(super) fn new<'a>(kind: &str, wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(text::unknown(kind, wrong, names))
    }
}

impl From<UnknownName> for Error {
    fn from(unknown: UnknownName) -> Self {
        ErrorKind::Usage.caused_by(unknown).with_reason(Reason::NotFound)
    }
}

/// A line of the program's source.
#[derive(Clone, Copy, Debug)]
pub struct SourceLine {
    pub file: &'static str,
    pub line: u32,
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Why the extensions that a program links can't be used together.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("two extensions are named `{name}`, at {first} and at {second}; give one `#[extension(name = \"…\")]`")]
    SameName { name: Arc<str>, first: SourceLine, second: SourceLine },
    #[error("{0}\nAn extension is linked only if the program names its crate: add `use crate_name as _;`")]
    NotLinked(#[source] UnknownName),
}

/// What is wrong with `agent.json`, `capabilities.json` or an extension's settings.
#[derive(Debug, thiserror::Error)]
pub enum AgentFileError {
    #[error(transparent)]
    Invalid(Cause),
    #[error("{place}: this program reads version 1, not {version}; upgrade it")]
    Version { place: String, version: u32 },
    #[error(
        "{place}: `{extension}` is enabled, but in this program {source}\n\
         An extension is linked only if the program names its crate: add `use crate_name as _;` to main.rs"
    )]
    NotLinked { place: String, extension: String, source: UnknownName },
    #[error("{place}: `channel` names a session, so use letters, digits, `-`, `_` and `.`")]
    Channel { place: String },
}

impl AgentFileError {
    pub(super) fn invalid(cause: impl Into<Cause>) -> Self {
        Self::Invalid(cause.into())
    }
}

/// Why loading changed nothing.
#[derive(Debug, thiserror::Error)]
pub(super) enum LoadError {
    #[error("the agent has been closed")]
    Closed,
    #[error(transparent)]
    Untrusted(Cause),
    #[error(transparent)]
    Settings(#[from] AgentFileError),
    #[error(transparent)]
    Discovery(Cause),
    #[error(
        "the `prefix` of `{extension}` makes the name `{tool}`, which must be at most 64 letters, digits, `_` and `-`, \
         starting with a letter or `_`"
    )]
    BadPrefix { extension: Arc<str>, tool: String },
    #[error(
        "two tools are named `{tool}`, at {first} and at {second}; rename one, mark one `replaces`, or give \
         `{extension}` a `prefix` or an `exclude` in capabilities.json"
    )]
    SameToolName { extension: Arc<str>, tool: String, first: SourceLine, second: SourceLine },
    #[error("the extension `{extension}` is required, but inactive: {source}")]
    Required { extension: Arc<str>, source: Inactive },
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Closed => ErrorKind::Refused.caused_by(error).with_reason(Reason::Closed),
            _ => ErrorKind::Configuration.caused_by(error),
        }
    }
}

/// Why no instance came about. Its text may hold a secret.
#[derive(Debug, thiserror::Error)]
pub(super) enum CreateError {
    #[error(transparent)]
    Settings(AgentFileError),
    #[error(transparent)]
    Create(Cause),
    #[error(transparent)]
    NotSetUp(Cause),
    #[error("`#[contribute]` failed: {0}")]
    Contribute(#[source] Cause),
    #[error("`#[start]` failed: {0}")]
    Start(#[source] Cause),
}

/// Why an extension has no instance.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Inactive {
    #[error("it is switched off in capabilities.json")]
    SwitchedOff,
    #[error("it requires `{capability}`, which no active extension provides")]
    Lacks { capability: &'static str },
    /// It says itself that nobody has asked for it, and what they would have to set. That changes only how it is
    /// reported: its guards and `required` still hold.
    #[error("{}", **.0)]
    NotSetUp(Redacted<String>),
    #[error("{}", **.0)]
    Failed(Redacted<String>),
}

/// The variable that should hold a provider's key is not set.
#[derive(Debug, thiserror::Error)]
#[error("set {variable}")]
pub struct MissingKey {
    pub variable: String,
}
