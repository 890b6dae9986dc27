//! The life of the process: from its arguments, through one subcommand, to its exit status.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use helve_core::command_line::signals::{Claims, Signal, Signals};
use parking_lot::Mutex;
use tokio::runtime::{Handle, Runtime};

use super::exit::{self, Exit, Outcome};
use super::logs::{self, CatalogFaults};
use super::setup::Setup;
use super::subcommand::{self, Invocation, Subcommand};
use super::{environment, screen, tty};
use crate::{Host, HostBuilder};

/// How long the tasks of calls that were cut short get to be dropped, which kills the programs that they run.
const DROP_TIME: Duration = Duration::from_secs(1);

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
    start(host).unwrap_or_else(|exit| exit::conclude(Err(exit)))
}

fn start(host: HostBuilder) -> Result<ExitCode, Exit> {
    let host = environment::take_secrets(host)?;
    let Invocation { subcommand, options } = Invocation::read(&host)?;
    screen::redact_with(host.redactor().clone());
    let faults = if matches!(subcommand, Subcommand::Check) { CatalogFaults::Listed } else { CatalogFaults::Logged };
    let _logging = logs::install(&host, faults)?;
    if Handle::try_current().is_ok() {
        return Err(Exit::usage("`helve_runtime::main` starts its own runtime: remove `#[tokio::main]` from `main`"));
    }
    // A thread for each core, so that an extension's task which blocks doesn't stop the rest.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let executor = runtime.handle().clone();
    let teardown = Arc::new(Teardown { runtime: Mutex::new(Some(runtime)), terminal: tty::Modes::save() });
    let (claims, forced) = (Claims::default(), teardown.clone());
    let mut signals = Signals::listen(claims.clone(), move |signal| forced.force(signal))?;

    let outcome = executor.block_on(supervise(&Setup::new(host, options, claims), subcommand, &mut signals));
    teardown.finish(&outcome);
    // The last words can block too, so `signals` is still listening.
    Ok(exit::conclude(outcome))
}

/// Runs a subcommand until it ends or a signal comes, and closes what it opened.
async fn supervise(setup: &Setup, subcommand: Subcommand, signals: &mut Signals) -> Outcome {
    let outcome = tokio::select! {
        biased;
        signal = signals.next() => Err(signal.into()),
        outcome = Box::pin(subcommand::dispatch(setup, subcommand)) => outcome,
    };
    screen::set_live(&[]);
    screen::end_line();
    tokio::select! {
        biased;
        signal = signals.next() => Err(signal.into()),
        () = setup.close() => outcome,
    }
}

/// What the process must not leave behind, whichever thread ends it.
struct Teardown {
    runtime: Mutex<Option<Runtime>>,
    terminal: tty::Modes,
}

impl Teardown {
    fn finish(&self, outcome: &Outcome) {
        // After a success no call is left, and an extension's own blocking work shouldn't delay every command.
        self.stop_tasks(if outcome.is_ok() { Duration::ZERO } else { DROP_TIME });
        if self.terminal.restore() {
            tty::leave_line_editor();
        }
    }

    /// Ends the process while its main thread is held up. It prints nothing, as that could block as well.
    fn force(&self, signal: Signal) {
        self.stop_tasks(DROP_TIME);
        self.terminal.restore();
        std::process::exit(signal.exit_status().into());
    }

    /// A tool that blocks its thread can't be stopped, so the wait has a limit.
    fn stop_tasks(&self, wait: Duration) {
        // Held throughout, so that the other thread doesn't end the process in the middle.
        let mut runtime = self.runtime.lock();
        if let Some(runtime) = runtime.take() {
            runtime.shutdown_timeout(wait);
        }
    }
}
