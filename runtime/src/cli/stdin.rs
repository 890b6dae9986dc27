//! Reads standard input without holding up the executor.

use std::io;

pub(super) use helve_core::command_line::stdin::read_all;
use helve_core::command_line::stdin::start;
use tokio::sync::{Mutex, oneshot};

use super::exit::Exit;
use super::screen::{self, Stream, Tone};
use super::tty;

/// A line that the terminal doesn't show.
pub(super) async fn read_hidden(prompt: String) -> Result<String, Exit> {
    Ok(start(|| rpassword::prompt_password(prompt))?.await.map_err(Exit::failed)??)
}

/// Reads a line with the terminal's own editing. There is none at the end of input.
pub(super) async fn read_line(prompt: &str) -> Option<String> {
    /// A read can't be called off, so that of a withdrawn question serves the next one.
    static READING: Mutex<Option<oneshot::Receiver<Option<String>>>> = Mutex::const_new(None);
    let mut reading = READING.lock().await;
    tty::discard_typed();
    let unanswered = reading.take().filter(oneshot::Receiver::is_empty);
    screen::fragment(Stream::Err, Tone::Strong.name(prompt));
    let read = match unanswered {
        Some(read) => read,
        None => start(|| io::stdin().lines().next()?.ok()).ok()?,
    };
    let line = reading.insert(read).await;
    *reading = None;
    let line = line.ok()??;
    screen::line_was_entered();
    Some(line)
}
