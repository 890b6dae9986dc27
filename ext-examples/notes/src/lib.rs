//! Notes that last between conversations.

mod store;

use std::path::{Path, PathBuf};

use helve::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

pub use store::Note;
use store::Store;

helve::manual!();

/// Keeps notes between conversations.
#[extension(provides = ["memory"])]
pub struct Notes {
    store: Store,
    capacity: usize,
}

#[derive(Deserialize, JsonSchema)]
struct Config {
    /// How many notes to keep. When there are this many, adding another fails.
    #[serde(default = "thousand")]
    #[schemars(range(min = 1))]
    capacity: usize,
    /// A folder for the notes alone, relative to the working folder. Without one they are in the agent's folder.
    folder: Option<PathBuf>,
}

fn thousand() -> usize {
    1000
}

fn chosen_folder(written: &Path, working_dir: &Path) -> Result<PathBuf> {
    // Notes that were saved under a folder really named `~` must not seem to vanish.
    let literal = working_dir.join(written);
    if written.starts_with("~") && literal.join(store::FILE).is_file() {
        tracing::warn!("the notes are in {}; move them to {} in the home folder", literal.display(), written.display());
        return Ok(literal);
    }
    Ok(helve_setting_path::folder("folder", written, working_dir)?)
}

#[extension]
impl Notes {
    #[create]
    fn open(cx: Context<Config>) -> Result<Self> {
        let folder = match &cx.config().folder {
            Some(folder) => chosen_folder(folder, cx.handle().working_dir())?,
            None => cx.private_dir().to_owned(),
        };
        Ok(Self { store: Store::at(folder), capacity: cx.config().capacity })
    }

    /// Saves a note for later conversations.
    #[tool(label = "Saving a note", folded = ["saved {n} note", "saved {n} notes"])]
    pub fn notes_add(
        &self,
        /// One fact, in words that make sense without this conversation.
        #[arg(min_len = 1, max_len = 4000)]
        text: &str,
    ) -> Result<Note> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::msg("the note is blank; give it some text"));
        }
        self.store.change(|book| {
            if book.notes.len() >= self.capacity {
                let advice = "delete one, or raise the setting `capacity`";
                return Err(Error::msg(format!("there are already {} notes; {advice}", book.notes.len())));
            }
            book.add(text)
        })
    }

    /// Finds the notes that mention some words, newest first.
    #[tool(read_only, concurrent, label = "Searching notes for {query}", folded = ["ran {n} search", "ran {n} searches"])]
    pub fn notes_search(
        &self,
        /// Words that must all appear, in any case. Leave it empty for the newest notes.
        #[arg(default = "", max_len = 200)]
        query: &str,
        /// The most notes to return.
        #[arg(default = 20, min = 1, max = 100)]
        limit: usize,
    ) -> Result<Vec<Note>> {
        let query = query.to_lowercase();
        let matches = |note: &Note| {
            let text = note.text().to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        Ok(self.store.read()?.notes.into_iter().rev().filter(matches).take(limit).collect())
    }

    /// Deletes a note for good.
    #[tool(destructive, label = "Deleting note {id}", folded = ["deleted {n} note", "deleted {n} notes"], approval(preview = describe_deletion))]
    pub fn notes_delete(
        &self,
        /// The id that `notes_search` gives.
        id: u64,
    ) -> Result<Note> {
        self.store.change(|book| Ok(book.notes.remove(book.position(id)?)))
    }

    // An id alone would not tell the person what they are about to lose.
    fn describe_deletion(&self, args: &Args) -> Result<String> {
        let id = args["id"].as_u64().ok_or("`id` is not a whole number")?;
        let book = self.store.read()?;
        Ok(format!("Delete note {id}: {}", book.notes[book.position(id)?].text()))
    }

    /// Shows the newest notes, or those that mention some words.
    #[command]
    fn notes(&self, words: &str) -> Result<String> {
        let found = self.notes_search(words, 20)?;
        let lines: Vec<_> = found.iter().map(|note| format!("{}. {}", note.id(), note.text())).collect();
        Ok(if lines.is_empty() { "No notes found.".into() } else { lines.join("\n") })
    }

    #[hook(tool = "notes_add")]
    fn keep_keys_out(&self, event: &mut BeforeTool) {
        // Hooks run before validation, so the argument may be missing or of another type.
        let text = event.args().get("text").and_then(|text| text.as_str()).unwrap_or_default();
        if text.contains("-----BEGIN") && text.contains("PRIVATE KEY") {
            event.block("notes are stored as plain text, so they can't hold a private key; note where it is kept");
        }
    }

    #[prompt]
    fn prompt(&self) -> &'static str {
        "You have notes from earlier conversations. Search them before you say that you don't remember something."
    }

    #[contribute]
    fn folder(&self) -> Contribution {
        Contribution::new().tool_only_folder(self.store.folder(), "notes_search")
    }
}
