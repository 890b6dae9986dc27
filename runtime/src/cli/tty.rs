//! The terminal driver's state.

/// Puts the terminal's modes back when dropped, as a signal can end the process while a thread has them changed.
pub(super) struct Modes(#[cfg(unix)] Option<rustix::termios::Termios>);

#[cfg(unix)]
mod unix {
    use std::io::{Write, stdin, stdout};

    use rustix::termios::{LocalModes, OptionalActions, QueueSelector, tcflush, tcgetattr, tcgetpgrp, tcsetattr};

    use super::Modes;
    use crate::cli::screen::Stream;

    const BRACKETED_PASTE_OFF: &[u8] = b"\x1b[?2004l";

    /// A background job that touches the terminal is stopped by it, and with the output piped it may be a pager's.
    fn is_ours() -> bool {
        Stream::Out.is_terminal() && tcgetpgrp(stdin()).is_ok_and(|group| group == rustix::process::getpgrp())
    }

    impl Modes {
        pub(in crate::cli) fn save() -> Self {
            Self(tcgetattr(stdin()).ok().filter(|_| is_ours()))
        }
    }

    impl Drop for Modes {
        fn drop(&mut self) {
            let (Some(saved), Ok(now)) = (&self.0, tcgetattr(stdin())) else { return };
            if now.local_modes != saved.local_modes && is_ours() {
                let _ = tcsetattr(stdin(), OptionalActions::Now, saved);
                let _ = stdout().write_all(&[BRACKETED_PASTE_OFF, b"\n"].concat());
            }
        }
    }

    pub(super) fn set_echo(on: bool) -> bool {
        let Ok(mut modes) = tcgetattr(stdin()) else { return false };
        if modes.local_modes.contains(LocalModes::ECHO) == on || !is_ours() {
            return false;
        }
        modes.local_modes.set(LocalModes::ECHO, on);
        tcsetattr(stdin(), OptionalActions::Now, &modes).is_ok()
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

/// Says whether this changed anything.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn set_echo(on: bool) -> bool {
    #[cfg(unix)]
    return unix::set_echo(on);
    #[cfg(not(unix))]
    return false;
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
