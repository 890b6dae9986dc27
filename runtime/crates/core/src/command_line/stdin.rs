//! Reads standard input without holding up the executor.

use std::io::{self, Read};

use tokio::sync::oneshot;

use crate::{Error, ErrorKind};

/// Starts a read on a thread of its own. One on the runtime's pool would be waited for when the process ends.
pub fn start<T: Send + 'static>(read: impl FnOnce() -> T + Send + 'static) -> io::Result<oneshot::Receiver<T>> {
    let (sender, receiver) = oneshot::channel();
    std::thread::Builder::new().name("stdin".into()).spawn(move || drop(sender.send(read())))?;
    Ok(receiver)
}

/// All of it as text, also when a shell has given it a byte-order mark or made it UTF-16.
pub async fn read_all(most: usize, limit: &str) -> Result<String, Error> {
    let bytes =
        read_bytes((most as u64).saturating_add(1)).await.map_err(|error| ErrorKind::Failed.caused_by(error))?;
    if bytes.len() > most {
        return Err(ErrorKind::Failed.because(format!("stdin holds more than {most} bytes (`limits.{limit}`)")));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(ErrorKind::Failed.because("stdin is not text in UTF-8 or UTF-16"));
    }
    Ok(text.into())
}

pub async fn read_bytes(most: u64) -> io::Result<Vec<u8>> {
    let read = start(move || {
        let mut bytes = Vec::new();
        io::stdin().take(most).read_to_end(&mut bytes).map(|_| bytes)
    })?;
    read.await.map_err(io::Error::other)?
}
