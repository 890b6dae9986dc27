//! Reading text in any usual encoding, and writing files whole or not at all.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use helve::__private::{Payload, unbox};

use crate::drafts::{self, Writers};

/// Does blocking work on a thread that is meant for it. A panic goes on in the caller.
pub async fn off_executor<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    unbox(boxed_off_executor(Box::new(|| Box::new(work()))).await)
}

/// Not generic, as tokio compiles some fifty functions for each type of task.
async fn boxed_off_executor(work: Box<dyn FnOnce() -> Payload + Send>) -> Payload {
    let span = tracing::Span::current();
    match tokio::task::spawn_blocking(move || span.in_scope(work)).await {
        Ok(done) => done,
        Err(lost) => match lost.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            // The runtime is shutting down, and is about to drop the caller too.
            Err(_) => std::future::pending().await,
        },
    }
}

/// Reads a file of at most `limits.settings_bytes`, without its byte-order mark. Line ends stay as they are.
pub fn read_text(path: &Path, limit: usize) -> io::Result<String> {
    read_text_within(path, limit, "settings_bytes")
}

/// Like [`read_text`], under the limit of this name.
pub fn read_text_within(path: &Path, limit: usize, setting: &str) -> io::Result<String> {
    // Asked before opening, because opening a pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let message = format!("it is larger than {limit} bytes (`limits.{setting}`)");
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    decode_text(&bytes)
}

/// Decodes UTF-8, UTF-16 or Windows-1252. A damaged file is an error, never text with holes in it.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    decode(bytes, unmarked_encoding(bytes))
}

/// Like [`decode_text`], but it guesses nothing: text with no byte-order mark must be UTF-8.
pub(crate) fn decode_unicode(bytes: &[u8]) -> io::Result<String> {
    decode(bytes, UTF_8)
}

fn decode(bytes: &[u8], if_unmarked: &'static Encoding) -> io::Result<String> {
    let (text, encoding, damaged) = if_unmarked.decode(bytes);
    match text.find(|c| c == '\0' || (damaged && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Some(at) => {
            let line = text[..at].matches('\n').count() + 1;
            let message = format!("line {line} is not {} text; save the file as UTF-8", encoding.name());
            Err(io::Error::new(ErrorKind::InvalidData, message))
        }
    }
}

fn unmarked_encoding(bytes: &[u8]) -> &'static Encoding {
    let has_utf8 = || bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
    match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() || has_utf8() => UTF_8,
        _ => WINDOWS_1252,
    }
}

/// Makes a folder, and those above it, so that only the user can enter them.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Replaces a file atomically and durably with one that only the user can read.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_private_among(path, bytes, Writers::Anyone)
}

/// Like [`write_private`], in a folder of which it is known who writes there.
pub fn write_private_among(path: &Path, bytes: &[u8], writers: Writers) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_private_dir(folder)?;
    // First, as that may make the room that this write needs.
    drafts::sweep(folder, writers);
    let mut draft = tempfile::Builder::new().prefix(&drafts::new_name()?).rand_bytes(0).tempfile_in(folder)?;
    drafts::hold(draft.as_file());
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    // Not `persist`, which on Windows fails while anyone reads the old file.
    let (_held, name) = draft.keep()?;
    fs::rename(&name, path).inspect_err(|_| drop(fs::remove_file(&name)))?;
    sync_folder(folder);
    Ok(())
}

/// Opens a file that is only there to be locked. Windows locks none that is open just for appending, and it isn't
/// emptied, as another process may have it locked.
pub fn lock_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

/// Makes a new name in a folder survive a power cut, on the systems that can.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
