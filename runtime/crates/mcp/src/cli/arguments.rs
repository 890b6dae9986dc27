//! Reads the program's arguments.

use std::path::PathBuf;

use helve::Mode;
use helve_core::command_line::flags::Flag;
use helve_core::text;
use lexopt::{Arg, Parser, ValueExt};

use super::executor::Workers;
#[cfg(feature = "http")]
use crate::launch::web::{WebOptions, parse_address};
use crate::selection::Selection;
use crate::state::Description;

pub(super) struct Invocation {
    pub(super) command: Command,
    pub(super) options: SharedOptions,
}

pub(super) enum Command {
    Serve(ServeOptions),
    Tools(Format),
    Call(CallOptions),
    Help,
    Version,
}

/// The options of every command.
#[derive(Clone, Default, PartialEq)]
pub(super) struct SharedOptions {
    pub(super) folder: Option<PathBuf>,
    pub(super) mode: Option<Mode>,
    pub(super) yes: bool,
}

#[derive(Default)]
pub(super) struct ServeOptions {
    pub(super) print_config: bool,
    pub(super) selection: Selection,
    #[cfg(feature = "http")]
    http: Option<std::net::SocketAddr>,
    #[cfg(feature = "http")]
    hosts: Vec<String>,
    #[cfg(feature = "http")]
    origins: Vec<String>,
    #[cfg(feature = "jwt")]
    issuer: Option<String>,
    #[cfg(feature = "jwt")]
    audience: Option<String>,
}

pub(super) enum Format {
    Table,
    Json,
}

#[derive(Default)]
pub(super) struct CallOptions {
    pub(super) save: Option<PathBuf>,
    pub(super) tool: String,
    /// All that follows the tool's name. Only its schema tells whose flags they are.
    pub(super) words: Vec<String>,
}

const HTTP_HELP: &str = if cfg!(feature = "http") {
    "
      --http ADDR            Serve streamable HTTP at /mcp on this port of loopback, or at HOST:PORT
                             (which needs HELVE_MCP_TOKEN)
      --allow-host HOST      Accept this name in the Host header; may be repeated
      --allow-origin ORIGIN  Accept this Origin header; may be repeated"
} else {
    ""
};

const JWT_HELP: &str = if cfg!(feature = "jwt") {
    "
      --issuer URL           Serve HTTP to the holders of this OAuth issuer's JWTs, each as a user of their own
      --audience URL         The address at which clients reach /mcp, which their tokens must be for"
} else {
    ""
};

pub(super) fn help(program: &str) -> String {
    let modes = Mode::ALL.iter().map(|mode| mode.name()).collect::<Vec<_>>().join(", ");
    format!(
        "An MCP server, and a command line for its tools.

Usage: {program} [OPTIONS]
           Serve the tools over stdio
       {program} tools [--json]
           List the tools
       {program} call [--save FILE] TOOL [JSON | - | --PARAM VALUE...]
           Call one tool; `call TOOL --help` lists its parameters

Options for serving:
      --print-config         Print the entry to paste into an MCP client's settings{HTTP_HELP}{JWT_HELP}
      --resource URI=TOOL    Serve a read-only tool as a resource, such as `notes://{{id}}=notes_get`; may be repeated
      --prompt TOOL          Serve a read-only tool as a prompt; may be repeated

Options of every command:
      --agent DIR            The folder of settings and stored data [default: one in your data folder]
      --mode MODE            How much the tools may do without asking: {modes}
      --yes                  Answer approvals with yes
  -h, --help                 Print help
  -V, --version              Print the version

Exit status: 0 done; 1 failed or refused; 2 wrong usage or configuration."
    )
}

impl Invocation {
    pub(super) fn read(mut parser: Parser) -> Result<Self, lexopt::Error> {
        let mut options = SharedOptions::default();
        let mut command = Command::Serve(ServeOptions::default());
        // The first option that only serving has, after which no other command can be named.
        let mut serving_option: Option<String> = None;
        let mut is_named = false;
        while let Some(argument) = parser.next()? {
            match (argument, &mut command) {
                (Arg::Short('h') | Arg::Long("help"), _) => return Ok(Self { command: Command::Help, options }),
                (Arg::Short('V') | Arg::Long("version"), _) => return Ok(Self { command: Command::Version, options }),
                (Arg::Long("agent"), _) => options.folder = Some(parser.value()?.into()),
                (Arg::Long("mode"), _) => options.mode = Some(parser.value()?.parse_with(parse_mode)?),
                (Arg::Long("yes"), _) => options.yes = true,
                (Arg::Long("json"), Command::Tools(format)) => *format = Format::Json,
                (Arg::Long("save"), Command::Call(call)) => call.save = Some(parser.value()?.into()),
                (Arg::Long(name), Command::Serve(serve)) => {
                    let name = serving_option.insert(name.to_owned());
                    serve.take(name, &mut parser)?;
                }
                (Arg::Value(tool), Command::Call(call)) => {
                    call.tool = tool.string()?;
                    call.words = parser.raw_args()?.map(ValueExt::string).collect::<Result<_, _>>()?;
                }
                (Arg::Value(name), _) if !is_named => {
                    is_named = true;
                    command = command.named(&name.string()?, serving_option.as_deref())?;
                }
                (argument, _) => return Err(argument.unexpected()),
            }
        }
        command.check()?;
        Ok(Self { command, options })
    }
}

fn parse_mode(text: &str) -> Result<Mode, String> {
    text.parse().map_err(|error: helve::Error| error.to_string())
}

impl Command {
    fn named(self, name: &str, serving_option: Option<&str>) -> Result<Self, lexopt::Error> {
        match (name, serving_option) {
            // As an agent is started, so that a client's entry outlasts a move between the two crates.
            ("mcp", _) => Ok(self),
            ("tools" | "call", Some(option)) => Err(format!("`{name}` has no option `--{option}`").into()),
            ("tools", None) => Ok(Self::Tools(Format::Table)),
            ("call", None) => Ok(Self::Call(CallOptions::default())),
            ("help", _) => Ok(Self::Help),
            _ => Err(text::unknown("command", name, ["tools", "call"]).into()),
        }
    }

    fn check(&self) -> Result<(), lexopt::Error> {
        match self {
            Self::Call(call) if call.tool.is_empty() => Err("`call` needs the name of a tool".into()),
            #[cfg(feature = "http")]
            Self::Serve(ServeOptions { http: None, hosts, origins, .. })
                if !(hosts.is_empty() && origins.is_empty()) =>
            {
                Err("`--allow-host` and `--allow-origin` need `--http`".into())
            }
            #[cfg(feature = "jwt")]
            Self::Serve(ServeOptions { http, issuer, audience, .. })
                if issuer.is_some() != audience.is_some() || (issuer.is_some() && http.is_none()) =>
            {
                Err("`--issuer` and `--audience` need each other, and `--http`".into())
            }
            _ => Ok(()),
        }
    }
}

impl ServeOptions {
    fn take(&mut self, name: &str, parser: &mut Parser) -> Result<(), lexopt::Error> {
        match name {
            "print-config" => self.print_config = true,
            "resource" => self.selection.resources.push(parser.value()?.parse()?),
            "prompt" => self.selection.prompts.push(parser.value()?.string()?),
            #[cfg(feature = "http")]
            "http" => self.http = Some(parser.value()?.parse_with(parse_address)?),
            #[cfg(feature = "http")]
            "allow-host" => self.hosts.push(parser.value()?.string()?),
            #[cfg(feature = "http")]
            "allow-origin" => self.origins.push(parser.value()?.string()?),
            #[cfg(feature = "jwt")]
            "issuer" => self.issuer = Some(parser.value()?.string()?),
            #[cfg(feature = "jwt")]
            "audience" => self.audience = Some(parser.value()?.string()?),
            #[cfg(not(feature = "jwt"))]
            "issuer" | "audience" => {
                return Err(format!("`--{name}` needs a build with helve-mcp's feature `jwt`").into());
            }
            #[cfg(not(feature = "http"))]
            "http" | "allow-host" | "allow-origin" => {
                return Err(format!("`--{name}` needs a build with helve-mcp's feature `http`").into());
            }
            _ => return Err(Arg::Long(name).unexpected()),
        }
        Ok(())
    }

    /// What the program describes, with these options.
    pub(super) fn added_to(&self, mut description: Description) -> Description {
        description.selection.resources.extend_from_slice(&self.selection.resources);
        description.selection.prompts.extend_from_slice(&self.selection.prompts);
        description.has_command_line = true;
        #[cfg(feature = "jwt")]
        if let Some((issuer, audience)) = self.issuer.clone().zip(self.audience.clone()) {
            description.access.oauth(issuer, audience);
        }
        description
    }

    #[cfg(feature = "http")]
    pub(super) fn web(&self, token: Option<String>, description: &Description) -> Option<WebOptions> {
        let (hosts, origins, has_users) = (self.hosts.clone(), self.origins.clone(), description.access.has_users());
        Some(WebOptions { address: self.http?, hosts, origins, token, has_users })
    }
}

impl Command {
    pub(super) fn workers(&self) -> Workers {
        match self {
            #[cfg(feature = "http")]
            Self::Serve(serve) if serve.http.is_some() => Workers::OnePerCore,
            _ => Workers::One,
        }
    }
}

impl SharedOptions {
    /// Takes a flag from among a tool's arguments, if it is one of these.
    pub(super) fn take(&mut self, flag: &Flag) -> bool {
        match (flag.name.as_str(), &flag.value) {
            ("yes", None) => self.yes = true,
            ("agent", Some(folder)) if self.folder.is_none() => self.folder = Some(folder.into()),
            ("mode", Some(mode)) if let Ok(mode) = mode.parse() => self.mode = Some(mode),
            _ => return false,
        }
        true
    }
}
