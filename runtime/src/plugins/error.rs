//! Why a plugin, a skill or an MCP server can't be used.

use std::path::PathBuf;
use std::{fmt, io};

use helve_core::settings::{SettingsError, UnknownKey};
use helve_core::text::printable;

use super::confined::PathError;

pub(super) const MANIFEST_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
pub(super) const SERVERS_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";

/// Why a plugin, or the whole of one of its files, is refused.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PluginError {
    #[error(transparent)]
    Path(#[from] PathError),
    #[error(transparent)]
    File(#[from] SettingsError),
    #[error("{0}")]
    NoDataFolder(#[source] io::Error),
    #[error("{}: a plugin needs a plugin.json, here or in .claude-plugin or .codex-plugin", folder.display())]
    NoManifest { folder: PathBuf },
    #[error("a plugin needs a plugin.json")]
    NoEmbeddedManifest,
    #[error("{place}: `$schema`: expected \"{MANIFEST_SCHEMA}\", the only version that is supported")]
    Version { place: String },
    #[error(
        "{place}: `name`: expected 1 to 64 of a-z, 0-9, `-` and `.`, \
         with a letter or digit at each end and no `--` or `..`"
    )]
    Name { place: String },
    #[error("{place}: `author`: expected only `name`, `email` and `url`")]
    Author { place: String },
    #[error("{place}: expected `\"$schema\": \"{SERVERS_SCHEMA}\"`, `mcpServers` and no other key")]
    ServerList { place: String },
}

/// What is wrong with a `SKILL.md`, or with the file of a template or a sub-agent.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SkillError {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("it must start with front matter, after a line of `---`")]
    NoFrontMatter,
    #[error("it must end the front matter with a line of `---`")]
    UnclosedFrontMatter,
    /// The parser's words. Its error is no source, as that prints the lines around the fault.
    #[error("the front matter is not valid: {0}")]
    NotYaml(String),
    #[error("the front matter needs a `name`")]
    NoName,
    #[error("`name`: expected 1 to 64 letters, digits and hyphens")]
    Name,
    #[error("its name should be SKILL.md, in capitals")]
    FileName,
    #[error("its `description` is not valid YAML; put it in quotes")]
    LooseDescription,
    #[error("what follows ` # ` in its `description` is a comment; to keep it, put the description in quotes")]
    CutDescription,
    #[error("it has no text")]
    Empty,
    #[error("`disallowedTools` is not supported; list those that it may use in `tools`")]
    DisallowedTools,
    #[error("another skill here is named `{0}` too")]
    NameTaken(String),
    #[error("the front matter needs a `description` that says when to use it")]
    NoDescription,
    #[error("`allowed-tools`: expected the names of tools, parted by spaces or in a list")]
    AllowedTools,
}

/// What is wrong with a server's entry that has the right shape.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("the HTTP+SSE transport is not supported; use the server's streamable HTTP address")]
    Sse,
    #[error("`type`: expected \"stdio\" or \"streamable-http\"")]
    Transport,
    #[error("expected either `command` (of `type` \"stdio\") or `url` (of `type` \"http\")")]
    CommandOrUrl,
    #[error("expected text in `args`, `env` and `headers`")]
    NotText,
    #[error("`timeout`: expected a time such as \"30s\"")]
    Timeout,
    #[error("its `callbackPort` must be a number from 0 to 65535")]
    CallbackPort,
    #[error(transparent)]
    UnsetVariable(#[from] crate::variables::UnsetVariable),
    #[error("`${{{0}}}` needs a value: write it in its place, or name an environment variable as `${{NAME}}`")]
    NeedsValue(String),
    #[error("`env` may not set PLUGIN_ROOT or PLUGIN_DATA")]
    ReservedVariable,
    #[error("`command`: expected one program, by its bare name or a path that starts with ./")]
    Command,
    #[error("`cwd`: expected a path that starts with ./, ${{PLUGIN_ROOT}} or ${{PLUGIN_DATA}}")]
    WorkingFolder,
    #[error("`url`: {0}")]
    Url(#[from] url::ParseError),
    #[error("`url`: expected https, or http to this machine")]
    InsecureUrl,
    #[error("`url`: expected no user, password or fragment")]
    UrlParts,
    #[error("`headers`: expected valid HTTP headers, each of them once")]
    Headers,
}

/// Why one skill or server is left out, with its place.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EntryError {
    #[error(transparent)]
    Path(#[from] PathError),
    #[error(transparent)]
    Shape(#[from] SettingsError),
    #[error("{0}")]
    UnknownKey(UnknownKey),
    #[error("{}: {source}", file.display())]
    Skill { file: PathBuf, source: SkillError },
    #[error("{place}: {source}")]
    Server { place: String, source: ServerError },
}

/// Something that was passed over, while the rest was read.
#[derive(Debug)]
pub(crate) enum Note {
    UnknownKey(UnknownKey),
    ExtensionsIgnored {
        place: String,
    },
    NoServerList {
        place: String,
    },
    SkippedSkill {
        name: String,
        reason: EntryError,
    },
    SkippedSkills(PathError),
    SkippedServer {
        name: String,
        reason: EntryError,
    },
    SkippedServers(PluginError),
    /// The skill is loaded all the same.
    Lapse {
        name: String,
        file: PathBuf,
        lapse: SkillError,
    },
    SkippedFile {
        kind: &'static str,
        reason: EntryError,
    },
    /// What another agent would use, and this one can't.
    PassedOver(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKey(key) => key.fmt(f),
            Self::ExtensionsIgnored { place } => write!(f, "{place}: `extensions` is not an object, and is ignored"),
            Self::NoServerList { place } => write!(f, "{place}: expected `mcpServers`, with an object for each server"),
            Self::SkippedSkill { name, reason } => write!(f, "the skill `{name}` is skipped: {reason}"),
            Self::Lapse { name, file, lapse } => {
                write!(f, "the skill `{name}` is loaded, but mend {}: {lapse}", file.display())
            }
            Self::SkippedFile { kind, reason } => write!(f, "a {kind} is skipped: {reason}"),
            Self::PassedOver(part) => write!(f, "passed over: {}", printable(part)),
            Self::SkippedSkills(reason) => write!(f, "skills are skipped: {reason}"),
            Self::SkippedServer { name, reason } => {
                write!(f, "the MCP server `{}` is skipped: {reason}", printable(name))
            }
            Self::SkippedServers(reason) => write!(f, "its MCP servers are skipped: {reason}"),
        }
    }
}
