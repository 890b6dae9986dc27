//! What a `write` or an `edit` would make of a file.

use std::path::Path;

use helve::{Call, Diff, Error, Output, Result, WritePath};
use helve_core::ids::sha256_hex;

use super::charset::Charset;
use super::passages::Occurrences;
use super::text::{Encoded, Text, load, load_start};

/// Nobody reads a longer one, and events and records would have to hold it.
const LONGEST_DIFF: usize = 4 << 20;

/// A file as a reader last saw it.
#[derive(Clone)]
pub(super) struct SeenFile {
    pub(super) digest: String,
    /// A change is made in the encoding that the reader saw, which they may have chosen.
    pub(super) charset: Charset,
}

pub(super) struct Change<'a> {
    path: &'a Path,
    before: Before,
    pub(super) after: Encoded,
}

enum Before {
    Nothing,
    Text(String),
    /// No diff would show what is lost.
    Unreadable,
}

impl<'a> Change<'a> {
    pub(super) fn of_write(path: &'a WritePath, read: Option<&SeenFile>, content: &str) -> Self {
        let plain = |before| Self { path: path.as_given(), before, after: Encoded::plain(content) };
        // A file that can't be read has no form to keep, and writing will tell whether that matters.
        let bytes = match load_start(path.as_read()) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return plain(Before::Nothing),
            Err(_) => return plain(Before::Unreadable),
        };
        let text = match read.filter(|read| read.digest == sha256_hex(&bytes)) {
            Some(read) => Ok(Text::decode_as(&bytes, read.charset)),
            None => Text::decode(&bytes, path.as_given(), None),
        };
        let Ok(text) = text else { return plain(Before::Unreadable) };
        Self { path: path.as_given(), after: text.rewritten(content), before: Before::Text(text.into_content()) }
    }

    /// Also gives how many passages it replaces.
    pub(super) fn of_edit(
        path: &'a WritePath,
        read: Option<&SeenFile>,
        old: &str,
        new: &str,
        occurrences: Occurrences,
    ) -> Result<(Self, usize)> {
        let bytes = load(path.as_read())?;
        let text = match read {
            Some(read) if read.digest == sha256_hex(&bytes) => Text::decode_as(&bytes, read.charset),
            Some(_) => return Err(Error::msg(changed_since_read(path.as_given()))),
            None => Text::decode(&bytes, path.as_given(), None)?,
        };
        let (after, count) = text.edited(old, new, occurrences)?;
        Ok((Self { path: path.as_given(), before: Before::Text(text.into_content()), after }, count))
    }

    pub(super) fn diff(&self) -> Option<Diff> {
        let after = Text::decode_as(&self.after.bytes, self.after.charset).into_content();
        let diff = match &self.before {
            Before::Nothing => Diff::created(self.path, &after),
            Before::Text(before) => Diff::new(self.path, before, &after),
            Before::Unreadable => return None,
        };
        (diff.__bytes() <= LONGEST_DIFF).then_some(diff)
    }

    /// The result of a call that made it. `done` is what stands before the file's name.
    pub(super) fn reported(&self, done: String, call: &Call) -> Output {
        let remark = self.after.remark.as_ref().map(|remark| format!(" ({remark})")).unwrap_or_default();
        let output = Output::text(format!("{done} {}{remark}", self.path.display()));
        // Most MCP clients would have their model read its own change again.
        match call.mcp_request().is_none().then(|| self.diff()).flatten() {
            Some(diff) => output.with_diff(diff),
            None => output,
        }
    }
}

pub(super) fn changed_since_read(path: &Path) -> String {
    format!("`{}` has changed since you read it; read it again first", path.display())
}
