//! All that the command line prints passes through here, to be redacted and made safe for a terminal.

use std::io::{self, IsTerminal, Write};

use helve_core::command_line::json;
use helve_core::command_line::signals::WriteUnderWay;
use helve_core::redact::Redactor;
use helve_core::{Error, ErrorKind, text};
use serde::Serialize;

/// The widest that a column is padded to.
const WIDEST: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Printer {
    redactor: Redactor,
}

impl Printer {
    pub(super) fn new(redactor: Redactor) -> Self {
        Self { redactor }
    }

    /// Prints a line of the result.
    pub(super) fn out(&self, text: &str) -> Result<(), Error> {
        write_out(&self.redactor.text(text))
    }

    pub(super) fn json(&self, value: &impl Serialize) -> Result<(), Error> {
        write_out(&format!("{:#}", json::redacted(value, &self.redactor)))
    }

    /// Prints rows in aligned columns.
    pub(super) fn table<const N: usize>(&self, rows: &[[String; N]]) -> Result<(), Error> {
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST);
        let widths: [usize; N] = std::array::from_fn(width);
        for row in rows {
            let mut line = String::new();
            for (cell, width) in row.iter().zip(widths) {
                let cell = self.redactor.text(cell).split_whitespace().collect::<Vec<_>>().join(" ");
                line += &format!("{cell:width$}  ");
            }
            write_out(&text::printable(line.trim_end()))?;
        }
        Ok(())
    }

    /// Tells the person something that is no part of the result.
    pub(super) fn note(&self, text: &str) {
        let _ = write_line(io::stderr().lock(), &self.redactor.text(text));
    }
}

fn write_out(text: &str) -> Result<(), Error> {
    match write_line(io::stdout().lock(), text) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(ErrorKind::Failed
            .because(format!("the output couldn't be written: {}", error.kind()))
            .with_source(error)),
        _ => Ok(()),
    }
}

fn write_line(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let mut line = if stream.is_terminal() { text::printable(text).into_owned() } else { text.to_owned() };
    if !line.ends_with('\n') {
        line.push('\n');
    }
    let _under_way = WriteUnderWay::begin();
    stream.write_all(line.as_bytes())?;
    stream.flush()
}
