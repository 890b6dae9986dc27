//! The built-in file tools. Every path goes through the file gate.

mod change;
mod charset;
mod error;
mod grep;
mod lines;
mod lock;
mod passages;
mod pattern;
mod search;
pub(super) mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use helve::__private::Access;
use helve::Diff;
use helve::events::SessionEnd;
use helve::prelude::*;
use parking_lot::Mutex;

use self::change::{Change, SeenFile, changed_since_read};
use self::charset::{Charset, encoding_named};
use self::error::refuse_marker;
use self::grep::Grep;
use self::lock::FileLock;
use self::passages::Occurrences;
use self::search::Search;
use self::text::{Text, image_type, load};
use crate::session::SessionCore;
use helve_core::agent::Surroundings;
use helve_core::ids::{sha256_hex, sha256_hex_of_reader};
use helve_core::pipeline::{gate_of, state_of};
use helve_core::redact::Redactor;

/// Reads, writes and searches the files in the working folder.
#[extension(name = "helve-files")]
pub(crate) struct Files {
    redactor: Redactor,
    /// Each file as each reader last saw it.
    seen: Mutex<Seen>,
}

type Seen = HashMap<(Reader, PathBuf), SeenFile>;

#[derive(PartialEq, Eq, Hash)]
enum Reader {
    Session(String),
    /// Someone who calls tools with no session, as an MCP client does.
    Participant(String),
}

#[extension]
impl Files {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self { redactor: cx.resource::<Surroundings>()?.redactor.clone(), seen: Mutex::default() })
    }

    /// Reads a text file, or shows a PNG, JPEG, GIF or WebP image.
    #[tool(read_only, concurrent, label = "Reading {path}", folded = ["read {n} file", "read {n} files"])]
    fn read(
        &self,
        /// The file. A relative path starts at the working folder.
        path: ReadPath,
        /// The line to start at.
        #[arg(default = 1, min = 1)]
        offset: usize,
        /// How many lines to read, if not all.
        #[arg(min = 1)]
        limit: Option<usize>,
        /// Such as `shift_jis`. Only for a file whose encoding was guessed wrongly.
        encoding: Option<&str>,
        call: &Call,
    ) -> Result<Output> {
        let bytes = load(&path)?;
        if let Some(mime) = image_type(&bytes) {
            return Ok(Output::new().with_image(mime, bytes));
        }
        let text = Text::decode(&bytes, path.as_given(), encoding.map(encoding_named).transpose()?)?;
        let lines = text.lines(offset, limit)?;
        remember(&mut self.seen.lock(), call, sighting(call, path.as_given())?, &bytes, text.charset());
        Ok(Output::text(lines))
    }

    /// Creates a file, or replaces all that it holds. Makes its folders if need be.
    #[tool(approval(preview = "Write {path}", diff = planned_write), label = "Writing {path}", folded = ["wrote {n} file", "wrote {n} files"])]
    fn write(
        &self,
        /// The file. A relative path starts at the working folder.
        path: WritePath,
        /// All of its new text.
        content: &str,
        call: &Call,
    ) -> Result<Output> {
        refuse_marker("content", content)?;
        let _lock = FileLock::acquire(path.as_read(), call)?;
        let mut seen = self.seen.lock();
        let key = sighting(call, path.as_given())?;
        let change = Change::of_write(&path, seen.get(&key), content);
        path.write(&change.after.bytes)?;
        remember(&mut seen, call, key, &change.after.bytes, change.after.charset);
        Ok(change.reported(format!("Wrote {} bytes to", change.after.bytes.len()), call))
    }

    fn planned_write(&self, path: &WritePath, content: &str, call: &Call) -> Result<Option<Diff>> {
        let read = self.seen.lock().get(&sighting(call, path.as_given())?).cloned();
        Ok(Change::of_write(path, read.as_ref(), content).diff())
    }

    /// Replaces a passage of a text file. Refuses a file that has changed since you read it.
    #[tool(approval(preview = "Edit {path}", filter = is_as_read, diff = planned_edit), label = "Editing {path}", folded = ["made {n} edit", "made {n} edits"])]
    fn edit(
        &self,
        /// The file. A relative path starts at the working folder.
        path: WritePath,
        /// The exact text to replace, with enough around it to occur only once.
        #[arg(min_len = 1)]
        old_text: &str,
        /// What to put in its place.
        new_text: &str,
        /// Whether to replace it wherever it occurs.
        #[arg(default = false)]
        replace_all: bool,
        call: &Call,
    ) -> Result<Output> {
        refuse_marker("new_text", new_text)?;
        // Both are held to the end, so that of two edits to one file the second sees the first's change.
        let _lock = FileLock::acquire(path.as_read(), call)?;
        let mut seen = self.seen.lock();
        let key = sighting(call, path.as_given())?;
        let occurrences = if replace_all { Occurrences::All } else { Occurrences::TheOnlyOne };
        let (change, count) = Change::of_edit(&path, seen.get(&key), old_text, new_text, occurrences)?;
        path.write(&change.after.bytes)?;
        remember(&mut seen, call, key, &change.after.bytes, change.after.charset);
        let passages = if count == 1 { "passage" } else { "passages" };
        Ok(change.reported(format!("Replaced {count} {passages} in"), call))
    }

    /// An edit that can't be made now has none. It may be approved later, after one that makes it possible.
    fn planned_edit(
        &self,
        path: &WritePath,
        old_text: &str,
        new_text: &str,
        replace_all: bool,
        call: &Call,
    ) -> Result<Option<Diff>> {
        let read = self.seen.lock().get(&sighting(call, path.as_given())?).cloned();
        let occurrences = if replace_all { Occurrences::All } else { Occurrences::TheOnlyOne };
        let change = Change::of_edit(path, read.as_ref(), old_text, new_text, occurrences);
        Ok(change.ok().and_then(|(change, _)| change.diff()))
    }

    /// Only this process knows what was read, and another may be the one to run the edit once it is approved.
    fn is_as_read(&self, args: &Args, call: &Call) -> Result<Decision> {
        let path = Path::new(args["path"].as_str().unwrap_or_default());
        let Some(read) = self.seen.lock().get(&sighting(call, path)?).cloned() else { return Ok(Decision::Ask) };
        match gate_of(call).open(path).and_then(sha256_hex_of_reader) {
            Ok(now) if now != read.digest => Ok(Decision::Block(changed_since_read(path))),
            _ => Ok(Decision::Ask),
        }
    }

    /// Lists the files whose paths match a pattern. Leaves out what `.gitignore` does.
    #[tool(read_only, concurrent, label = "Finding {pattern}", folded = ["made {n} listing", "made {n} listings"])]
    fn glob(
        &self,
        /// Such as `src/**/*.rs`. A pattern with no slash matches names at any depth.
        pattern: &str,
        /// The folder to look in, if not the working folder.
        path: Option<ReadPath>,
        /// The most paths to give.
        #[arg(default = 1000, min = 1, max = 100_000)]
        limit: usize,
        call: &Call,
    ) -> Result<String> {
        Search::new(call, path.as_ref(), Some(pattern), limit)?.paths()
    }

    /// Finds the lines that match a regular expression, as `path:line:text`. Leaves out what `.gitignore` does.
    #[tool(read_only, concurrent, label = "Searching for {pattern}", folded = ["ran {n} search", "ran {n} searches"])]
    fn grep(
        &self,
        /// A regular expression, without look-around or back-references. `(?i)` first ignores case.
        pattern: &str,
        /// The file or folder to search, if not the working folder.
        path: Option<ReadPath>,
        /// Only the files that match this pattern, such as `*.rs`.
        glob: Option<&str>,
        /// The most lines to give.
        #[arg(default = 200, min = 1, max = 100_000)]
        limit: usize,
        /// Such as `shift_jis`. Only for files whose encoding was guessed wrongly.
        encoding: Option<&str>,
        call: &Call,
    ) -> Result<String> {
        let search = Search::new(call, path.as_ref(), glob, limit)?;
        Grep::new(search, pattern, encoding.map(encoding_named).transpose()?, &self.redactor)?.run()
    }

    #[hook]
    fn forget(&self, event: &SessionEnd) {
        let ended = Reader::Session(event.session().id().into());
        self.seen.lock().retain(|(reader, _), _| *reader != ended);
    }
}

/// A session that is open in another process reads there, so what this one remembered of it would only go stale.
fn remember(seen: &mut Seen, call: &Call, sighting: (Reader, PathBuf), contents: &[u8], charset: Charset) {
    if !SessionCore::of(state_of(call).context()).is_some_and(|session| session.is_detached()) {
        seen.insert(sighting, SeenFile { digest: sha256_hex(contents), charset });
    }
}

fn sighting(call: &Call, path: &Path) -> Result<(Reader, PathBuf)> {
    let reader = match call.session() {
        Some(session) => Reader::Session(session.id().into()),
        None => Reader::Participant(call.participant().into()),
    };
    Ok((reader, gate_of(call).target(path, Access::Read)?))
}
