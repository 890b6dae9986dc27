//! Standard output and standard error.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Out,
    Err,
}

impl Stream {
    pub(super) fn is_terminal(self) -> bool {
        match self {
            Self::Out => io::stdout().is_terminal(),
            Self::Err => io::stderr().is_terminal(),
        }
    }

    pub(super) fn has_colour(self) -> bool {
        let choice = match self {
            Self::Out => AutoStream::choice(&io::stdout()),
            Self::Err => AutoStream::choice(&io::stderr()),
        };
        choice != ColorChoice::Never
    }

    pub(super) fn write(self, text: &str) -> io::Result<()> {
        // `always` passes bytes through, where the default would strip escape codes from a piped result.
        let send = |to: &mut dyn Write| to.write_all(text.as_bytes()).and_then(|()| to.flush());
        match self {
            Self::Out => send(&mut AutoStream::always(io::stdout())),
            Self::Err => send(&mut AutoStream::always(io::stderr())),
        }
    }
}
