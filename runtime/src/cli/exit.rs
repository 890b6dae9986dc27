//! How the process ends: its status and last words.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use helve_core::command_line::program;
use helve_core::command_line::signals::Signal;

use super::screen::{self, Stream, Tone};
use crate::Error;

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

    #[cfg(feature = "acp")]
    pub(super) fn message(&self) -> &str {
        &self.message
    }

    pub(super) fn report(&self) {
        if !self.message.is_empty() {
            screen::line(Stream::Err, &[Tone::Bad.name("error: "), Tone::Plain.text(self.message.trim_end())]);
        }
    }
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        Self { status: program::exit_status(&error), message: error.to_string() }
    }
}

impl From<Signal> for Exit {
    fn from(signal: Signal) -> Self {
        Self { status: signal.exit_status(), message: String::new() }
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
