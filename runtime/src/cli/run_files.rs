//! The files that a person attaches, and that of `run --schema`.

use std::io::Read;
use std::path::{Path, PathBuf};

use helve_core::Limits;
use helve_core::command_line::stdin;
use helve_core::disk::off_executor;
use helve_core::settings::Document;
use serde_json::Value;

use super::exit::Exit;
use crate::builtin::{decoded_text, image_type};

#[derive(Clone)]
pub(super) struct AttachedFile {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
    pub(super) mime: &'static str,
}

pub(super) async fn attachment(path: PathBuf, limits: &Limits) -> Result<AttachedFile, Exit> {
    let most = limits.attachment_bytes.max(limits.image_bytes);
    let (shown, enough) = (path.display().to_string(), (most as u64).saturating_add(1));
    let refuse = |why: &dyn std::fmt::Display| Exit::usage(format_args!("`{shown}` can't be attached: {why}"));
    let (name, read) = if path == Path::new("-") {
        ("stdin".to_owned(), stdin::read_bytes(enough).await)
    } else {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (name, off_executor(move || start_of(&path, enough)).await)
    };
    let bytes = read.map_err(|error| refuse(&error))?;
    if bytes.len() > most {
        return Err(refuse(&format_args!("it has more than {most} bytes (`limits.attachment_bytes`)")));
    }
    AttachedFile::of(name, bytes)
}

impl AttachedFile {
    /// Its type is told by what it holds, as a name says little and a pipe has none.
    pub(super) fn of(name: String, bytes: Vec<u8>) -> Result<Self, Exit> {
        if let Some(mime) = image_type(&bytes).or(bytes.starts_with(b"%PDF-").then_some("application/pdf")) {
            return Ok(Self { name, bytes, mime });
        }
        let Some(text) = decoded_text(&bytes) else {
            let why = "it is not a PNG, JPEG, GIF or WebP picture, a PDF file or text";
            return Err(Exit::usage(format_args!("`{name}` can't be attached: {why}")));
        };
        Ok(Self { name, bytes: text.into_bytes(), mime: "text/plain" })
    }
}

fn start_of(path: &Path, length: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// It is read as a settings file is, with comments and in any encoding.
pub(super) fn schema(path: &Path, limits: &Limits) -> Result<Value, Exit> {
    let missing = || Exit::usage(format_args!("there is no JSON Schema in `{}`", path.display()));
    let schema = Document::read(path, limits).map_err(Exit::usage)?.map(|document| document.value().clone());
    // An empty file reads as `{}`, which would accept anything.
    schema.filter(|schema| schema.as_object().is_none_or(|keywords| !keywords.is_empty())).ok_or_else(missing)
}
