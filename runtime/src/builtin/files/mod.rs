//! The built-in file tools. Every path goes through the file gate.

mod search;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use helve::__private::Access;
use helve::events::SessionEnd;
use helve::prelude::*;
use parking_lot::Mutex;

use self::search::Search;
use self::text::{Occurrences, Text, image_type, load};
use crate::session::SessionCore;
use helve_core::agent::Surroundings;
use helve_core::ids::{sha256_hex, sha256_hex_of_reader};
use helve_core::pipeline::{gate_of, state_of};
use helve_core::redact::Redactor;

/// Reads, writes and searches the files in the working folder.
#[extension(name = "helve-files")]
pub(crate) struct Files {
    redactor: Redactor,
    /// A digest of each file as each reader last saw it.
    seen: Mutex<Seen>,
}

type Seen = HashMap<(Reader, PathBuf), String>;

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
        call: &Call,
    ) -> Result<Output> {
        let bytes = load(&path)?;
        if let Some(mime) = image_type(&bytes) {
            return Ok(Output::new().with_image(mime, bytes));
        }
        let lines = Text::decode(&bytes, &path)?.lines(offset, limit)?;
        remember(&mut self.seen.lock(), call, sighting(call, path.as_given())?, &bytes);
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
        let mut seen = self.seen.lock();
        path.write(content)?;
        remember(&mut seen, call, sighting(call, path.as_given())?, content.as_bytes());
        Ok(format!("Wrote {} bytes to {}", content.len(), path.as_given().display()))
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
        // Held to the end, so that of two sessions editing one file the second sees the first's change.
        let mut seen = self.seen.lock();
        let (key, name) = (sighting(call, path.as_given())?, path.as_given().display());
        let bytes = load(path.as_read())?;
        if seen.get(&key).is_some_and(|digest| *digest != sha256_hex(&bytes)) {
            return Err(Error::msg(changed_since_read(path.as_given())));
        }
        let mut text = Text::decode(&bytes, path.as_read())?;
        let occurrences = if replace_all { Occurrences::All } else { Occurrences::TheOnlyOne };
        let count = text.replace(old_text, new_text, occurrences)?;
        let edited = text.encode()?;
        path.write(&edited)?;
        remember(&mut seen, call, key, &edited);
        Ok(format!("Replaced {count} {} in {name}", if count == 1 { "passage" } else { "passages" }))
    }

    /// Only this process knows what was read, and another may be the one to run the edit once it is approved.
    fn is_as_read(&self, args: &Args, call: &Call) -> Result<Decision> {
        let path = Path::new(args["path"].as_str().unwrap_or_default());
        let Some(read) = self.seen.lock().get(&sighting(call, path)?).cloned() else { return Ok(Decision::Ask) };
        match gate_of(call).open(path).and_then(sha256_hex_of_reader) {
            Ok(now) if now != read => Ok(Decision::Block(changed_since_read(path))),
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
        call: &Call,
    ) -> Result<String> {
        Search::new(call, path.as_ref(), glob, limit)?.lines(pattern, &self.redactor)
    }

    #[hook]
    fn forget(&self, event: &SessionEnd) {
        let ended = Reader::Session(event.session().id().into());
        self.seen.lock().retain(|(reader, _), _| *reader != ended);
    }
}

/// A session that is open in another process reads there, so what this one remembered of it would only go stale.
fn remember(seen: &mut Seen, call: &Call, sighting: (Reader, PathBuf), contents: &[u8]) {
    if !SessionCore::of(state_of(call).context()).is_some_and(|session| session.is_detached()) {
        seen.insert(sighting, sha256_hex(contents));
    }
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
