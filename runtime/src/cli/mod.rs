//! The command line that every agent binary has.
//!
//! A subcommand is a variant of [`Subcommand`], an arm of [`dispatch`], and a function that takes the [`Setup`].

mod activity;
mod approvals;
mod call;
mod catalog;
mod chat;
mod check;
#[cfg(feature = "console")]
mod console;
mod environment;
mod exit;
mod extensions;
mod flow;
mod folder;
mod logs;
#[cfg(feature = "mcp")]
mod mcp;
mod parameters;
mod person;
mod run;
mod screen;
mod sessions;
mod setup;
mod tools;
mod tty;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use self::exit::{Exit, Outcome};
use self::setup::{Options, Setup};
use crate::{Host, HostBuilder};

/// An AI agent, and a command line for its tools.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 done; 1 failed or refused; 2 wrong usage or configuration.")]
struct Arguments {
    #[command(subcommand)]
    subcommand: Option<Subcommand>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Talk with the agent (the default)
    Chat(chat::Arguments),
    /// Give the agent one prompt and print its reply
    Run(run::Arguments),
    /// List the tools
    Tools(tools::Arguments),
    /// Call one tool
    Call(call::Arguments),
    /// Serve the tools to MCP clients, over stdio or HTTP
    #[cfg(feature = "mcp")]
    Mcp(mcp::Arguments),
    /// List the extensions, and why any is inactive
    Extensions(Format),
    /// List one catalog, with where each item came from
    Catalog(catalog::Arguments),
    /// List the calls that wait for approval
    Approvals(approvals::Arguments),
    /// Run a call that waits for approval
    Approve(approvals::Chosen),
    /// Refuse a call that waits for approval
    Deny(approvals::Chosen),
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
    /// Check schemas, settings, manuals and MCP servers
    Check,
    /// Allow the use of ./.helve
    Trust,
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load it
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

async fn dispatch(setup: &Setup, subcommand: Subcommand) -> Outcome {
    match subcommand {
        Subcommand::Chat(arguments) => chat::run(setup, arguments).await,
        Subcommand::Run(arguments) => run::run(setup, arguments).await,
        Subcommand::Tools(arguments) => tools::list(setup, arguments).await,
        Subcommand::Call(arguments) => call::run(setup, arguments).await,
        #[cfg(feature = "mcp")]
        Subcommand::Mcp(arguments) => mcp::run(setup, arguments).await,
        Subcommand::Extensions(format) => extensions::list(setup, format).await,
        Subcommand::Catalog(arguments) => catalog::list(setup, arguments).await,
        Subcommand::Approvals(arguments) => approvals::list(setup, arguments).await,
        Subcommand::Approve(chosen) => approvals::approve(setup, chosen).await,
        Subcommand::Deny(chosen) => approvals::deny(setup, chosen).await,
        Subcommand::Sessions(arguments) => sessions::run(setup, arguments).await,
        Subcommand::Secret(arguments) => extensions::store_secret(setup, arguments).await,
        Subcommand::Connect(arguments) => extensions::connect(setup, arguments).await,
        Subcommand::Manual(arguments) => extensions::manual(setup, arguments),
        Subcommand::Flow(arguments) => flow::run(setup, arguments).await,
        #[cfg(feature = "console")]
        Subcommand::Console(arguments) => console::run(setup, arguments).await,
        Subcommand::Check => check::run(setup).await,
        Subcommand::Trust => folder::trust(setup),
        Subcommand::Completions { shell } => completions(shell),
    }
}

/// Runs the command line with every linked extension.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     helve_runtime::main()
/// }
/// ```
///
/// It starts its own tokio runtime. Call it before starting any thread: only then can it take secrets out of the
/// environment that child processes inherit.
pub fn main() -> ExitCode {
    main_with(Host::builder())
}

/// Like [`main`], for a host with chosen extensions, resources or providers.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     helve_runtime::main_with(helve_runtime::Host::builder().feature("gpu"))
/// }
/// ```
pub fn main_with(host: HostBuilder) -> ExitCode {
    exit::conclude(start(host))
}

fn start(host: HostBuilder) -> Outcome {
    let host = environment::take_secrets(host)?;
    let version = format!("{} (Helve {})", host.version().unwrap_or_default(), env!("CARGO_PKG_VERSION"));
    let parsed = grammar()
        .version(version.trim_start().to_owned())
        .try_get_matches()
        .and_then(|matches| Arguments::from_arg_matches(&matches));
    let Arguments { subcommand, options } = parsed?;
    let subcommand = subcommand.unwrap_or_else(|| Subcommand::Chat(chat::Arguments::default()));
    screen::redact_with(host.redactor().clone());
    logs::install(&host, matches!(subcommand, Subcommand::Check))?;
    if tokio::runtime::Handle::try_current().is_ok() {
        return Err(Exit::usage("`helve_runtime::main` starts its own runtime: remove `#[tokio::main]` from `main`"));
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let _modes = tty::Modes::save();
    let outcome = runtime.block_on(supervise(&Setup::new(host, options), subcommand));
    // A plain `fn` that is stuck can't be stopped, so nothing waits for it.
    runtime.shutdown_background();
    outcome
}

/// Runs a subcommand until it ends or a signal comes, and closes what it opened.
async fn supervise(setup: &Setup, subcommand: Subcommand) -> Outcome {
    let mut signals = exit::Signals::listen()?;
    let ended = async {
        let exit = signals.next(|| setup.handles_interrupts()).await;
        if setup.handles_first_signal.get() { signals.next(|| false).await } else { exit }
    };
    let outcome = tokio::select! {
        outcome = Box::pin(dispatch(setup, subcommand)) => outcome,
        exit = ended => Err(exit),
    };
    screen::set_live(&[]);
    screen::end_line();
    tokio::select! {
        () = setup.close() => outcome,
        exit = signals.next(|| false) => Err(exit),
    }
}

fn grammar() -> clap::Command {
    Arguments::command().name(folder::program_name())
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar(), folder::program_name(), &mut script);
    screen::out(String::from_utf8_lossy(&script));
    Ok(())
}
