//! The grammar of the command line.
//!
//! A subcommand is a variant of [`Subcommand`], an arm of [`dispatch`], and a function that takes the [`Setup`].

use clap::{CommandFactory, FromArgMatches, Parser};

#[cfg(feature = "acp")]
use super::acp;
#[cfg(feature = "console")]
use super::console;
use super::exit::Outcome;
#[cfg(feature = "http")]
use super::login;
#[cfg(feature = "mcp")]
use super::mcp;
use super::options::Options;
use super::setup::Setup;
use super::{approvals, call, catalog, chat, check, extensions, flow, folder, run, screen, sessions, tools};
use crate::Host;

/// An AI agent, and a command line for its tools.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 done; 1 failed or refused; 2 wrong usage or configuration.")]
struct Arguments {
    #[command(subcommand)]
    subcommand: Option<Subcommand>,
    /// Go on with the last chat in this folder
    #[arg(long = "continue")]
    continues: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
pub(super) enum Subcommand {
    /// Talk with the agent (the default)
    Chat(sessions::Which),
    /// Give the agent one prompt and print its reply
    Run(run::Arguments),
    /// List the tools
    Tools(tools::Arguments),
    /// Call one tool
    Call(call::Arguments),
    /// Serve the tools to MCP clients, over stdio or HTTP
    #[cfg(feature = "mcp")]
    Mcp(mcp::Arguments),
    /// Serve the agent to an editor, by the Agent Client Protocol
    #[cfg(feature = "acp")]
    Acp(acp::Arguments),
    /// Log in to an MCP server that uses OAuth
    #[cfg(feature = "http")]
    Login(login::Arguments),
    /// Delete the tokens of a login
    #[cfg(feature = "http")]
    Logout(login::Chosen),
    /// List the extensions, and why any is inactive; or add, update, remove or start one
    Extensions(extensions::Arguments),
    /// List one catalog, with where each item came from
    Catalog(catalog::Arguments),
    /// List the calls that wait for approval
    Approvals(approvals::Arguments),
    /// Run a call that waits for approval
    Approve(approvals::Chosen),
    /// Refuse a call that waits for approval
    Deny(approvals::Denial),
    /// List, show, name, fork or delete sessions
    Sessions(sessions::Arguments),
    /// Store an extension's secret, read from a hidden prompt or stdin
    Secret(extensions::Secret),
    /// Check an extension's credentials and list what they reach
    Connect(extensions::Connect),
    /// Print an extension's manual
    Manual(extensions::Manual),
    /// Check and run a workflow
    Flow(flow::Arguments),
    /// Serve a local page on which to see, set up and try the extensions
    #[cfg(feature = "console")]
    Console(console::Arguments),
    /// Check schemas, settings, manuals and MCP servers; with --model, make one tiny request too
    Check,
    /// Allow the use of ./.helve and ./.agents/skills
    Trust,
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load it
        shell: clap_complete::Shell,
    },
}

/// What the process was asked to do.
pub(super) struct Invocation {
    pub(super) subcommand: Subcommand,
    pub(super) options: Options,
}

impl Invocation {
    pub(super) fn read(host: &Host) -> Result<Self, clap::Error> {
        let version = format!("{} (Helve {})", host.version().unwrap_or_default(), env!("CARGO_PKG_VERSION"));
        let matches = grammar().version(version.trim_start().to_owned()).try_get_matches()?;
        let Arguments { subcommand, continues, options } = Arguments::from_arg_matches(&matches)?;
        if options.model.as_deref() == Some("") && !matches!(subcommand, Some(Subcommand::Check)) {
            let message = "`--model` needs a value, written PROVIDER/MODEL";
            return Err(grammar().error(clap::error::ErrorKind::InvalidValue, message));
        }
        if continues && subcommand.is_some() {
            let message = "write `--continue` after `chat` or `run`, or with no subcommand";
            return Err(grammar().error(clap::error::ErrorKind::ArgumentConflict, message));
        }
        let which = sessions::Which { session: None, continues };
        Ok(Self { subcommand: subcommand.unwrap_or(Subcommand::Chat(which)), options })
    }
}

pub(super) async fn dispatch(setup: &Setup, subcommand: Subcommand) -> Outcome {
    match subcommand {
        Subcommand::Chat(which) => chat::run(setup, which).await,
        Subcommand::Run(arguments) => run::run(setup, arguments).await,
        Subcommand::Tools(arguments) => tools::list(setup, arguments).await,
        Subcommand::Call(arguments) => call::run(setup, arguments).await,
        #[cfg(feature = "mcp")]
        Subcommand::Mcp(arguments) => mcp::run(setup, arguments).await,
        #[cfg(feature = "acp")]
        Subcommand::Acp(arguments) => acp::run(setup, arguments).await,
        #[cfg(feature = "http")]
        Subcommand::Login(arguments) => login::login(setup, arguments).await,
        #[cfg(feature = "http")]
        Subcommand::Logout(chosen) => login::logout(setup, chosen).await,
        Subcommand::Extensions(arguments) => extensions::run(setup, arguments).await,
        Subcommand::Catalog(arguments) => catalog::list(setup, arguments).await,
        Subcommand::Approvals(arguments) => approvals::list(setup, arguments).await,
        Subcommand::Approve(chosen) => approvals::approve(setup, chosen).await,
        Subcommand::Deny(denial) => approvals::deny(setup, denial).await,
        Subcommand::Sessions(arguments) => sessions::run(setup, arguments).await,
        Subcommand::Secret(arguments) => extensions::store_secret(setup, arguments).await,
        Subcommand::Connect(arguments) => extensions::connect(setup, arguments).await,
        Subcommand::Manual(arguments) => extensions::manual(setup, arguments).await,
        Subcommand::Flow(arguments) => flow::run(setup, arguments).await,
        #[cfg(feature = "console")]
        Subcommand::Console(arguments) => console::run(setup, arguments).await,
        Subcommand::Check => check::run(setup).await,
        Subcommand::Trust => folder::trust(&setup.host, &setup.options),
        Subcommand::Completions { shell } => completions(shell),
    }
}

fn grammar() -> clap::Command {
    Arguments::command().name(folder::program_name())
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar(), folder::program_name(), &mut script);
    screen::out_name(String::from_utf8_lossy(&script));
    Ok(())
}
