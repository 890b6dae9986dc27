//! How the process ends: statuses and signals.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::screen::{self, Stream, Tone};
use crate::{Error, ErrorKind};

pub(super) type Outcome = Result<(), Exit>;

/// An early end, with what to tell the person.
pub(super) struct Exit {
    status: u8,
    message: String,
}

impl Exit {
    /// The call or run failed or was refused.
    pub(super) fn failed(message: impl Display) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    /// The usage or the configuration is wrong.
    pub(super) fn usage(message: impl Display) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    pub(super) fn interrupted() -> Self {
        Self::by_signal(2)
    }

    /// Shells report death by a signal as 128 plus its number.
    fn by_signal(number: u8) -> Self {
        Self { status: 128 + number, message: String::new() }
    }

    pub(super) fn report(&self) {
        if !self.message.is_empty() {
            screen::line(Stream::Err, &[(Tone::Bad, "error: "), (Tone::Plain, self.message.trim_end())]);
        }
    }
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Configuration | ErrorKind::NoModel | ErrorKind::Usage => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}

impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<clap::Error> for Exit {
    /// Prints at once, as clap has its own layout, and `--help` is one of its errors.
    fn from(error: clap::Error) -> Self {
        let _ = error.print();
        Self { status: if error.use_stderr() { 2 } else { 0 }, message: String::new() }
    }
}

pub(super) fn conclude(outcome: Outcome) -> ExitCode {
    let written = match screen::write_failure() {
        // A reader such as `head` has all that it wants.
        None | Some(io::ErrorKind::BrokenPipe) => Ok(()),
        Some(kind) => Err(Exit::failed(format_args!("the output couldn't be written: {kind}"))),
    };
    let Err(exit) = outcome.and(written) else { return ExitCode::SUCCESS };
    exit.report();
    exit.status.into()
}

/// Ctrl-C.
pub(super) struct Interrupts(#[cfg(unix)] Signal, #[cfg(windows)] tokio::signal::windows::CtrlC);

impl Interrupts {
    pub(super) fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        return signal(SignalKind::interrupt()).map(Self);
        #[cfg(windows)]
        return tokio::signal::windows::ctrl_c().map(Self);
    }

    pub(super) async fn next(&mut self) {
        self.0.recv().await;
    }
}

/// The signals that ask the process to end.
pub(super) struct Signals {
    interrupts: Interrupts,
    #[cfg(unix)]
    terminate: Signal,
    #[cfg(unix)]
    hang_up: Option<Signal>,
}

impl Signals {
    pub(super) fn listen() -> io::Result<Self> {
        Ok(Self {
            interrupts: Interrupts::listen()?,
            #[cfg(unix)]
            terminate: signal(SignalKind::terminate())?,
            // Listening would undo `nohup`, which also takes the output off the terminal.
            #[cfg(unix)]
            hang_up: Stream::Out.is_terminal().then(|| signal(SignalKind::hangup())).transpose()?,
        })
    }

    /// Waits for a signal, passing over each Ctrl-C that something else is `handling`.
    pub(super) async fn next(&mut self, handling: impl Fn() -> bool) -> Exit {
        let interrupted = async {
            self.interrupts.next().await;
            while handling() {
                self.interrupts.next().await;
            }
            Exit::interrupted()
        };
        #[cfg(unix)]
        return tokio::select! {
            exit = interrupted => exit,
            _ = self.terminate.recv() => Exit::by_signal(15),
            Some(()) = async { self.hang_up.as_mut()?.recv().await } => Exit::by_signal(1),
        };
        #[cfg(windows)]
        return interrupted.await;
    }
}
