//! The terminal driver's state.

/// Puts the terminal's modes back when dropped, as a signal can end the process while a thread has them changed.
pub(super) struct Modes(#[cfg(unix)] Option<rustix::termios::Termios>);

#[cfg(unix)]
mod unix {
    use std::io::{Write, stdin, stdout};

    use rustix::termios::{OptionalActions, QueueSelector, tcflush, tcgetattr, tcgetpgrp, tcsetattr};

    use super::Modes;
    use crate::cli::screen::Stream;

    const BRACKETED_PASTE_OFF: &[u8] = b"\x1b[?2004l";

    /// A background job that touches the terminal is stopped by it.
    fn is_foreground() -> bool {
        tcgetpgrp(stdin()).is_ok_and(|group| group == rustix::process::getpgrp())
    }

    impl Modes {
        pub(in crate::cli) fn save() -> Self {
            // With the output piped, the modes may be a pager's.
            Self(tcgetattr(stdin()).ok().filter(|_| is_foreground() && Stream::Out.is_terminal()))
        }
    }

    impl Drop for Modes {
        fn drop(&mut self) {
            let (Some(saved), Ok(now)) = (&self.0, tcgetattr(stdin())) else { return };
            if now.local_modes != saved.local_modes && is_foreground() {
                let _ = tcsetattr(stdin(), OptionalActions::Now, saved);
                let _ = stdout().write_all(&[BRACKETED_PASTE_OFF, b"\n"].concat());
            }
        }
    }

    pub(super) fn discard_typed() {
        let _ = tcflush(stdin(), QueueSelector::IFlush);
    }

    pub(super) fn columns() -> Option<usize> {
        rustix::termios::tcgetwinsize(stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
    }
}

#[cfg(not(unix))]
impl Modes {
    pub(super) fn save() -> Self {
        Self()
    }
}

/// Drops what was typed before a question was shown, which can't be its answer.
pub(super) fn discard_typed() {
    #[cfg(unix)]
    unix::discard_typed();
}

/// The width of the terminal on stdout, if it is one.
pub(super) fn columns() -> Option<usize> {
    #[cfg(unix)]
    return unix::columns();
    #[cfg(not(unix))]
    return None;
}
