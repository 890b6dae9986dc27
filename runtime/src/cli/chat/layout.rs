//! Fits text to the terminal's columns.

use helve_core::text::printable;
use unicode_width::UnicodeWidthChar;

/// Printable, and with a known width.
pub(super) fn visible(text: &str) -> String {
    printable(text).replace('\t', "    ")
}

/// The start of a printable line, with an ellipsis if it has more than so many columns.
pub(super) fn clipped(line: &str, columns: usize) -> String {
    let (mut used, mut cut) = (0, 0);
    for (place, letter) in line.char_indices() {
        if used < columns {
            cut = place;
        }
        used += letter.width().unwrap_or(0);
        if used > columns {
            return format!("{}…", &line[..cut]);
        }
    }
    line.to_owned()
}

/// Rows that printable text is added to, and where its end has come to.
pub(super) struct Rows {
    columns: usize,
    pub(super) rows: Vec<String>,
    pub(super) column: usize,
}

impl Rows {
    pub(super) fn new(columns: usize) -> Self {
        Self { columns: columns.max(2), rows: vec![String::new()], column: 0 }
    }

    pub(super) fn add(&mut self, text: &str) {
        for letter in text.chars() {
            let width = letter.width().unwrap_or(0);
            if letter == '\n' || self.column + width > self.columns {
                self.rows.push(String::new());
                self.column = 0;
            }
            if let Some(row) = self.rows.last_mut().filter(|_| letter != '\n') {
                row.push(letter);
                self.column += width;
            }
        }
    }
}
