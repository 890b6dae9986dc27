//! The built-in file tools. Every path goes through the file gate.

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
use helve::events::SessionEnd;
use helve::prelude::*;
use parking_lot::Mutex;

use self::charset::{Charset, encoding_named};
use self::error::refuse_marker;
use self::grep::Grep;
use self::lock::FileLock;
use self::passages::Occurrences;
use self::search::Search;
use self::text::{Encoded, Text, image_type, load, load_start};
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

#[derive(Clone)]
struct SeenFile {
    digest: String,
    /// A change is made in the encoding that the reader saw, which they may have chosen.
    charset: Charset,
}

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
    #[tool(approval(preview = "Write {path}"), label = "Writing {path}", folded = ["wrote {n} file", "wrote {n} files"])]
    fn write(
        &self,
        /// The file. A relative path starts at the working folder.
        path: WritePath,
        /// All of its new text.
        content: &str,
        call: &Call,
    ) -> Result<String> {
        refuse_marker("content", content)?;
        let _lock = FileLock::acquire(path.as_read(), call)?;
        let mut seen = self.seen.lock();
        let key = sighting(call, path.as_given())?;
        // A file that can't be read has no form to keep, and writing will tell whether that matters.
        let before = load_start(path.as_read()).unwrap_or_default();
        let written = match seen.get(&key).filter(|read| read.digest == sha256_hex(&before)) {
            Some(read) => Text::decode_as(&before, read.charset).rewritten(content),
            None => Text::decode(&before, path.as_given(), None)
                .map_or_else(|_| Encoded::plain(content), |text| text.rewritten(content)),
        };
        path.write(&written.bytes)?;
        remember(&mut seen, call, key, &written.bytes, written.charset);
        Ok(format!("Wrote {} bytes to {}", written.bytes.len(), described(&path, &written)))
    }

    /// Replaces a passage of a text file. Refuses a file that has changed since you read it.
    #[tool(approval(preview = "Edit {path}", filter = is_as_read), label = "Editing {path}", folded = ["made {n} edit", "made {n} edits"])]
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
    ) -> Result<String> {
        refuse_marker("new_text", new_text)?;
        // Both are held to the end, so that of two edits to one file the second sees the first's change.
        let _lock = FileLock::acquire(path.as_read(), call)?;
        let mut seen = self.seen.lock();
        let key = sighting(call, path.as_given())?;
        let bytes = load(path.as_read())?;
        let text = match seen.get(&key) {
            Some(read) if read.digest == sha256_hex(&bytes) => Text::decode_as(&bytes, read.charset),
            Some(_) => return Err(Error::msg(changed_since_read(path.as_given()))),
            None => Text::decode(&bytes, path.as_given(), None)?,
        };
        let occurrences = if replace_all { Occurrences::All } else { Occurrences::TheOnlyOne };
        let (edited, count) = text.edited(old_text, new_text, occurrences)?;
        path.write(&edited.bytes)?;
        remember(&mut seen, call, key, &edited.bytes, edited.charset);
        let passages = if count == 1 { "passage" } else { "passages" };
        Ok(format!("Replaced {count} {passages} in {}", described(&path, &edited)))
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

fn described(path: &WritePath, written: &Encoded) -> String {
    let name = path.as_given().display();
    written.remark.as_ref().map_or(name.to_string(), |remark| format!("{name} ({remark})"))
}

fn changed_since_read(path: &Path) -> String {
    format!("`{}` has changed since you read it; read it again first", path.display())
}

fn sighting(call: &Call, path: &Path) -> Result<(Reader, PathBuf)> {
    let reader = match call.session() {
        Some(session) => Reader::Session(session.id().into()),
        None => Reader::Participant(call.participant().into()),
    };
    Ok((reader, gate_of(call).target(path, Access::Read)?))
}
