//! Reads standard input without holding up the executor.

use std::io::{self, Read};

use tokio::sync::{Mutex, oneshot};

use super::exit::Exit;
use super::screen::{self, Stream, Tone};
use super::tty;

/// Starts a read on a thread of its own. One on the runtime's pool would be waited for when the process ends.
fn start<T: Send + 'static>(read: impl FnOnce() -> T + Send + 'static) -> io::Result<oneshot::Receiver<T>> {
    let (sender, receiver) = oneshot::channel();
    std::thread::Builder::new().name("stdin".into()).spawn(move || drop(sender.send(read())))?;
    Ok(receiver)
}

/// All of it as text, also when a shell has given it a byte-order mark or made it UTF-16.
pub(super) async fn read_all(most: usize, limit: &str) -> Result<String, Exit> {
    let read = start(move || {
        let mut bytes = Vec::new();
        io::stdin().take((most as u64).saturating_add(1)).read_to_end(&mut bytes).map(|_| bytes)
    })?;
    let bytes = read.await.map_err(Exit::failed)??;
    if bytes.len() > most {
        return Err(Exit::failed(format_args!("stdin holds more than {most} bytes (`limits.{limit}`)")));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(Exit::failed("stdin is not text in UTF-8 or UTF-16"));
    }
    Ok(text.into())
}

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
