//! The file that holds the notes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use helve::{Error, LockedFolder, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const FILE: &str = "notes.json";
const VERSION: u32 = 1;

/// One note.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Note {
    id: u64,
    text: String,
}

impl Note {
    /// Its id, which no other note ever gets.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// What it says.
    pub fn text(&self) -> &str {
        &self.text
    }
}

#[derive(Deserialize, Serialize)]
pub struct Book {
    version: u32,
    /// Ids aren't reused, so an approval that waited can't delete a different note.
    last_id: u64,
    pub notes: Vec<Note>,
}

impl Book {
    pub fn add(&mut self, text: &str) -> Result<Note> {
        let highest = self.notes.iter().map(Note::id).fold(self.last_id, u64::max);
        self.last_id = highest.checked_add(1).ok_or("the ids in notes.json are too high; renumber them")?;
        let note = Note { id: self.last_id, text: text.to_owned() };
        self.notes.push(note.clone());
        Ok(note)
    }

    pub fn position(&self, id: u64) -> Result<usize> {
        let found = self.notes.iter().position(|note| note.id == id);
        found.ok_or_else(|| Error::msg(format!("there is no note {id}; `notes_search` gives the ids")))
    }

    fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        // The version comes first: a later format needn't have any of today's fields.
        match &serde_json::from_str::<Value>(text)?["version"] {
            version if version == VERSION => Ok(serde_json::from_str(text)?),
            other => Err(Error::msg(format!("it has version {other}, and this program reads version {VERSION}"))),
        }
    }
}

/// Nothing is cached, because other processes may use the same folder.
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Needs no lock: the file is only ever replaced whole.
    pub fn read(&self) -> Result<Book> {
        let path = self.folder.join(FILE);
        let book = match fs::read_to_string(&path) {
            Ok(text) => Book::parse(&text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Ok(Book { version: VERSION, last_id: 0, notes: Vec::new() })
            }
            Err(error) => Err(error.into()),
        };
        book.map_err(|error| Error::msg(format!("can't read {}: {error}; mend it or move it away", path.display())))
    }

    /// Reads, edits and writes with no other writer in between. If `edit` fails, nothing is written.
    pub fn change<T>(&self, edit: impl FnOnce(&mut Book) -> Result<T>) -> Result<T> {
        let folder = LockedFolder::acquire(&self.folder)?;
        let mut book = self.read()?;
        let outcome = edit(&mut book)?;
        folder.write(FILE, serde_json::to_vec_pretty(&book)?)?;
        Ok(outcome)
    }
}
