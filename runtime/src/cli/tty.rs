//! The terminal driver's state.

#[cfg(not(unix))]
pub(super) use elsewhere::{
    Modes, columns, discard_typed, is_input_waiting, keep_line_ends, leave_line_editor, set_echo, suspend,
};
#[cfg(unix)]
pub(super) use unix::{
    Modes, columns, discard_typed, is_input_waiting, keep_line_ends, leave_line_editor, set_echo, suspend,
};

/// Whether the terminal shows what is typed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Echo {
    On,
    Off,
}

#[cfg(unix)]
mod unix {
    use std::io::{IsTerminal, Write, stdin, stdout};

    use rustix::termios::{
        self, LocalModes, OptionalActions, OutputModes, QueueSelector, Termios, tcgetattr, tcsetattr,
    };

    use super::Echo;

    const BRACKETED_PASTE_OFF: &[u8] = b"\x1b[?2004l";

    /// A background job that touches the terminal is stopped by it, and with the output piped it may be a pager's.
    fn is_ours() -> bool {
        stdout().is_terminal() && termios::tcgetpgrp(stdin()).is_ok_and(|group| group == rustix::process::getpgrp())
    }

    /// The terminal's modes at the start. A signal can end the process while a thread has them changed.
    pub(in crate::cli) struct Modes(Option<Termios>);

    impl Modes {
        pub(in crate::cli) fn save() -> Self {
            Self(tcgetattr(stdin()).ok().filter(|_| is_ours()))
        }

        /// Says whether this changed anything.
        pub(in crate::cli) fn restore(&self) -> bool {
            let (Some(saved), Ok(now)) = (&self.0, tcgetattr(stdin())) else { return false };
            now.local_modes != saved.local_modes && is_ours() && tcsetattr(stdin(), OptionalActions::Now, saved).is_ok()
        }
    }

    /// Does for a line editor that was cut off what it would have done itself.
    pub(in crate::cli) fn leave_line_editor() {
        let _ = stdout().write_all(&[BRACKETED_PASTE_OFF, b"\n"].concat());
    }

    /// Says whether this changed anything.
    pub(in crate::cli) fn set_echo(echo: Echo) -> bool {
        let Ok(mut modes) = tcgetattr(stdin()) else { return false };
        let is_wanted = echo == Echo::On;
        if modes.local_modes.contains(LocalModes::ECHO) == is_wanted || !is_ours() {
            return false;
        }
        modes.local_modes.set(LocalModes::ECHO, is_wanted);
        tcsetattr(stdin(), OptionalActions::Now, &modes).is_ok()
    }

    /// Drops what was typed before a question was shown, which can't be its answer.
    pub(in crate::cli) fn discard_typed() {
        let _ = termios::tcflush(stdin(), QueueSelector::IFlush);
    }

    /// Raw mode would also stop a newline from returning to the left edge, for all that prints.
    pub(in crate::cli) fn keep_line_ends() {
        if let Ok(mut modes) = tcgetattr(stdin()) {
            modes.output_modes.insert(OutputModes::OPOST);
            let _ = tcsetattr(stdin(), OptionalActions::Now, &modes);
        }
    }

    /// Does what Ctrl-Z does outside raw mode, and returns when the job is continued.
    pub(in crate::cli) fn suspend() {
        let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    }

    /// Whether stdin is a pipe or a file with something in it to read.
    pub(in crate::cli) fn is_input_waiting() -> bool {
        !stdin().is_terminal() && rustix::io::ioctl_fionread(stdin()).is_ok_and(|bytes| bytes > 0)
    }

    /// The width of the terminal on stdout, if it is one.
    pub(in crate::cli) fn columns() -> Option<usize> {
        termios::tcgetwinsize(stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
    }
}

/// A console of Windows echoes only while a line is being read, and has no jobs to suspend.
#[cfg(not(unix))]
mod elsewhere {
    use std::io::{IsTerminal, stdin, stdout};
    use std::time::Duration;

    use crossterm::{event, terminal};

    pub(in crate::cli) struct Modes;

    impl Modes {
        pub(in crate::cli) fn save() -> Self {
            Self
        }

        pub(in crate::cli) fn restore(&self) -> bool {
            terminal::is_raw_mode_enabled().unwrap_or(false) && terminal::disable_raw_mode().is_ok()
        }
    }

    pub(in crate::cli) fn leave_line_editor() {}

    pub(in crate::cli) fn set_echo(_: super::Echo) -> bool {
        false
    }

    pub(in crate::cli) fn discard_typed() {
        while stdin().is_terminal() && event::poll(Duration::ZERO).unwrap_or(false) && event::read().is_ok() {}
    }

    pub(in crate::cli) fn keep_line_ends() {}

    pub(in crate::cli) fn suspend() {}

    pub(in crate::cli) fn is_input_waiting() -> bool {
        false
    }

    pub(in crate::cli) fn columns() -> Option<usize> {
        terminal::size().ok().filter(|_| stdout().is_terminal()).map(|(columns, _)| columns.into())
    }
}
