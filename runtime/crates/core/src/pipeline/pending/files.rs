//! The files that a pending call names, as they were when it was made.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use helve::Session;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::files::resolve;
use crate::ids::{sha256_hex, sha256_hex_of_reader};
use crate::pipeline::gates::NamedFile;
use crate::pipeline::stop::Refusal;

/// The kind of the entries in which a session notes how its approved calls have changed files.
const WRITTEN: &str = "helve:approved-write";

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::pipeline) struct SeenFile {
    /// As the call gives it.
    path: String,
    /// A digest of where that led.
    target: String,
    /// A digest of what was there, unless that was no regular file.
    contents: Option<String>,
}

impl SeenFile {
    fn new(path: String, target: &Path) -> io::Result<Self> {
        // Asked before opening, because opening a pipe would wait for a writer.
        let contents = match target.is_file().then(|| File::open(target)) {
            Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => None,
            Some(file) => Some(sha256_hex_of_reader(file?)?),
            None => None,
        };
        Ok(Self { path, target: sha256_hex(target.as_os_str().as_encoded_bytes()), contents })
    }
}

pub(super) async fn look_at(files: Vec<NamedFile>) -> io::Result<Vec<SeenFile>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    tokio::task::spawn_blocking(|| files.into_iter().map(|file| SeenFile::new(file.given, &file.target)).collect())
        .await?
}

/// `None` if the file can't be looked at.
async fn look_again(seen: &SeenFile, working_dir: &Path) -> Option<SeenFile> {
    let (path, whole): (String, PathBuf) = (seen.path.clone(), working_dir.join(&seen.path));
    tokio::task::spawn_blocking(move || SeenFile::new(path, &resolve(&whole).ok()?).ok()).await.ok()?
}

/// Gives the files as they are now, if they are as the call knew them. Changes by the session's own approved calls
/// don't count, or of two pending edits to one file only the first could ever run.
pub(in crate::pipeline) async fn check_files(
    files: &[SeenFile],
    working_dir: &Path,
    session: Option<&Session>,
) -> Result<Vec<SeenFile>, Refusal> {
    let written = session.map(|session| session.entries(WRITTEN)).unwrap_or_default();
    let mut current = Vec::new();
    for seen in files {
        let now = look_again(seen, working_dir).await.ok_or_else(|| Refusal::FileChanged(seen.path.clone()))?;
        if now.target != seen.target {
            return Err(Refusal::PathChanged(seen.path.clone()));
        }
        if !descendants(seen, &written).contains(&json!(now.contents)) {
            return Err(Refusal::FileChanged(seen.path.clone()));
        }
        current.push(now);
    }
    Ok(current)
}

/// The digest that a file had, and all that the noted writes lead to from there.
fn descendants(seen: &SeenFile, written: &[Value]) -> Vec<Value> {
    let mut digests = vec![json!(seen.contents)];
    let mut next = 0;
    while let Some(before) = digests.get(next).cloned() {
        for write in written.iter().filter(|write| write["target"] == *seen.target && write["before"] == before) {
            if !digests.contains(&write["after"]) {
                digests.push(write["after"].clone());
            }
        }
        next += 1;
    }
    digests
}

/// Notes in the session which of these files an approved call has changed.
pub(in crate::pipeline) async fn note_written(before: &[SeenFile], working_dir: &Path, session: &Session) {
    for seen in before {
        if let Some(now) = look_again(seen, working_dir).await.filter(|now| now.contents != seen.contents) {
            session.append(WRITTEN, json!({ "target": seen.target, "before": seen.contents, "after": now.contents }));
        }
    }
}
