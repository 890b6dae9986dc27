//! The life of the process: from its arguments, through one command, to its exit status.

use std::cell::RefCell;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use helve_core::command_line::signals::{Claims, Signal, Signals};
use helve_core::command_line::{environment, program};
use helve_core::{Error, ErrorKind};
use tokio::runtime::Handle;

use super::arguments::{self, Command, Invocation};
use super::executor::{DROP_TIME, Executor};
use super::printer::Printer;
use super::setup::Setup;
use super::{call, logs, serve, tools};
use crate::builder::ServerBuilder;
use crate::launch::{KEY_VARIABLE, TOKEN_VARIABLE};
use crate::server::Server;

/// Runs a server's command line, with every linked extension.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     helve_mcp::main()
/// }
/// ```
///
/// With no arguments it serves stdio; `--help` lists the rest. Clients are told the executable's name, and the version
/// of the package whose tools it serves.
///
/// It starts its own tokio runtime. Call it before starting any thread: only then can it take secrets out of the
/// environment that child processes inherit.
pub fn main() -> ExitCode {
    main_with(Server::builder(program::name(), ""))
}

/// Like [`main`], for a server with its own name, or with chosen extensions, resources or settings.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     helve_mcp::main_with(helve_mcp::Server::builder("memory", env!("CARGO_PKG_VERSION")).feature("gpu"))
/// }
/// ```
///
/// `--agent`, `--mode` and `--yes` win over what the builder says.
pub fn main_with(server: ServerBuilder) -> ExitCode {
    match set_up(server) {
        Ok(setup) => run(&setup).unwrap_or_else(|error| report(&setup.printer, &error)),
        Err(error) => report(&Printer::default(), &error),
    }
}

fn set_up(ServerBuilder { mut linking, options, approver, mut description }: ServerBuilder) -> Result<Setup, Error> {
    environment::take_secrets(&mut linking.linked, &[KEY_VARIABLE, TOKEN_VARIABLE]);
    let linked = Arc::new(linking.finish()?);
    if description.version.is_empty() {
        description.version = program::version(&linked).unwrap_or("unknown").to_owned();
    }
    let printer = Printer::new(linked.redactor.clone());
    Ok(Setup { linked, in_code: options, approver, description, printer, opened: RefCell::default() })
}

fn run(setup: &Setup) -> Result<ExitCode, Error> {
    let invocation = Invocation::read(lexopt::Parser::from_env()).map_err(|error| {
        ErrorKind::Usage.because(format!("{error}\n\nFor more information, try `{} --help`.", program::name()))
    })?;
    let _logging = logs::install(&setup.linked, setup.printer.clone())?;
    if Handle::try_current().is_ok() {
        let advice = "remove `#[tokio::main]` from `main`, or use `Server::builder`";
        return Err(ErrorKind::Usage.because(format!("`helve_mcp::main` starts its own runtime: {advice}")));
    }
    let failed = |error| ErrorKind::Failed.caused_by(error);
    let executor = Arc::new(Executor::start(invocation.command.workers()).map_err(failed)?);
    let claims = Claims::default();
    let held_up = executor.clone();
    let force = move |signal: Signal| {
        held_up.stop(DROP_TIME);
        std::process::exit(signal.exit_status().into());
    };
    let mut signals = Signals::listen(claims.clone(), force).map_err(failed)?;

    let status = executor.block_on(supervise(setup, invocation, &claims, &mut signals));
    // After a success no call is left, and an extension's own blocking work shouldn't delay every command.
    executor.stop(if status == ExitCode::SUCCESS { Duration::ZERO } else { DROP_TIME });
    Ok(status)
}

/// Runs a command until it ends or a signal comes, and closes what it opened.
async fn supervise(setup: &Setup, invocation: Invocation, claims: &Claims, signals: &mut Signals) -> ExitCode {
    let status = tokio::select! {
        biased;
        signal = signals.next() => signal.exit_status().into(),
        result = Box::pin(dispatch(setup, invocation, claims)) => match result {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => report(&setup.printer, &error),
        },
    };
    tokio::select! {
        biased;
        signal = signals.next() => signal.exit_status().into(),
        () = setup.close() => status,
    }
}

async fn dispatch(setup: &Setup, Invocation { command, options }: Invocation, claims: &Claims) -> Result<(), Error> {
    match command {
        Command::Serve(serve) => serve::run(setup, &options, serve, claims).await,
        Command::Tools(format) => tools::list(setup, &options, format).await,
        Command::Call(call) => call::run(setup, &options, call).await,
        Command::Help => setup.printer.out(&arguments::help(&program::name())),
        Command::Version => {
            let own = &setup.description;
            setup.printer.out(&format!("{} {} (Helve {})", own.name, own.version, env!("CARGO_PKG_VERSION")))
        }
    }
}

fn report(printer: &Printer, error: &Error) -> ExitCode {
    printer.note(&format!("error: {}", error.to_string().trim_end()));
    program::exit_status(error).into()
}
