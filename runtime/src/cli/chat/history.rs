//! The lines that the person has entered, kept from one chat to the next.
//!
//! The file starts with `#V2`, and has an entry to a line, with `\` and line ends escaped.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use helve_core::disk;

use crate::cli::screen;

const HEADER: &str = "#V2\n";
const MOST_ENTRIES: usize = 1000;
/// A longer one is a paste, which is remembered only while this chat lasts.
const LONGEST_STORED: usize = 16 << 10;

pub(super) struct History {
    file: Option<PathBuf>,
    /// Oldest first.
    entries: Vec<String>,
}

impl History {
    /// There is no file the first time, and a chat is worth having without it.
    pub(super) fn load(file: Option<PathBuf>) -> Self {
        let text = file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
        let lines: Vec<&str> = text.strip_prefix(HEADER).unwrap_or(&text).lines().collect();
        let kept = &lines[lines.len().saturating_sub(MOST_ENTRIES)..];
        if let Some(file) = file.as_ref().filter(|_| lines.len() > 2 * MOST_ENTRIES) {
            let _ = disk::write_private(file, format!("{HEADER}{}\n", kept.join("\n")).as_bytes());
        }
        Self { file, entries: kept.iter().map(|line| unescaped(line)).collect() }
    }

    pub(super) fn entries(&self) -> &[String] {
        &self.entries
    }

    pub(super) fn add(&mut self, line: &str) {
        let line = screen::redacted(line).into_owned();
        if line.trim().is_empty() || self.entries.last() == Some(&line) {
            return;
        }
        if let Some(file) = self.file.as_ref().filter(|_| line.len() <= LONGEST_STORED) {
            let _ = append(file, &line);
        }
        self.entries.push(line);
    }
}

fn append(file: &Path, line: &str) -> io::Result<()> {
    if !file.exists() {
        disk::write_private(file, HEADER.as_bytes())?;
    }
    let escaped = line.replace('\\', "\\\\").replace('\n', "\\n") + "\n";
    std::fs::File::options().append(true).open(file)?.write_all(escaped.as_bytes())
}

fn unescaped(line: &str) -> String {
    line.split("\\\\").map(|piece| piece.replace("\\n", "\n")).collect::<Vec<_>>().join("\\")
}
