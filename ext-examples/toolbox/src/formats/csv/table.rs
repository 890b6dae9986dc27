//! Reads CSV as spreadsheets save it. Where a file could be read in two ways, it asks rather than guesses.

use std::collections::HashSet;

use helve::{Inputs, Result};
use unicode_normalization::UnicodeNormalization;

use super::totals;
use crate::ports::{count, excerpt, unfenced, unix_lines};

const USUAL_DELIMITERS: [u8; 4] = *b",;\t|";
const TITLE_ADVICE: &str = "if there are lines above the header, give `skip_lines`";

/// A header and rows of the same width. Cells are text, without the white space around them.
pub struct Table {
    pub delimiter: u8,
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

impl Table {
    pub fn read(inputs: Inputs) -> Result<Self> {
        let whole = unix_lines(inputs.text("text"));
        let whole = unfenced(&whole);
        let mut skipped = count(inputs, "skip_lines", 0)?;
        let mut text = whole.trim_end_matches('\u{1a}').splitn(skipped + 1, '\n').nth(skipped).unwrap_or_default();
        let mut delimiter = delimiter(inputs)?;
        // Excel's own way to state the delimiter.
        if let Some(&[stated, b'\n']) = text.strip_prefix("sep=").and_then(|rest| rest.as_bytes().first_chunk()) {
            text = &text["sep=,\n".len()..];
            skipped += 1;
            delimiter = delimiter.or(Some(stated));
        }
        let mut table = match delimiter {
            Some(delimiter) => Self::shaped(records(text, delimiter, skipped)?, delimiter)?,
            None => Self::detect(text, skipped)?,
        };
        table.trim_rows(inputs)?;
        Ok(table)
    }

    /// Drops the rows that the caller says aren't data, and asks about those that look as if they aren't.
    fn trim_rows(&mut self, inputs: Inputs) -> Result<()> {
        if let [first, _, ..] = &self.rows[..]
            && inputs.value("skip_first").is_null()
            && totals::has_units(first)
        {
            let advice = "give `skip_first` as 1 to drop it, or as 0 to keep it";
            return Err(format!("line {} looks like a row of units; {advice}", first.line).into());
        }
        if inputs.value("skip_last").is_null()
            && let count @ 1.. = totals::at_end(&self.rows)
        {
            let line = self.rows[self.rows.len() - count].line;
            let dropped = if count == 1 { "it" } else { "it and what follows" };
            let advice = format!("give `skip_last` as {count} to drop {dropped}, or as 0 to keep it");
            return Err(format!("line {line} looks like a row of totals; {advice}").into());
        }
        self.rows.truncate(self.rows.len().saturating_sub(count(inputs, "skip_last", 0)?));
        self.rows.drain(..count(inputs, "skip_first", 0)?.min(self.rows.len()));
        Ok(())
    }

    /// For work that would count a total as data. Totals among the rows can't be skipped, so they have to be removed.
    pub fn check_no_subtotals(&self, inputs: Inputs) -> Result<()> {
        if self.rows.len() > 1
            && inputs.number("skip_last") != Some(0.0)
            && let Some(Row { line, .. }) = self.rows.iter().find(|row| totals::is_labelled_total(row))
        {
            let advice = "remove it, or give `skip_last` as 0 to count every row";
            return Err(format!("line {line} looks like a row of totals; {advice}").into());
        }
        Ok(())
    }

    /// Takes the one delimiter under which the text is a table of several columns.
    fn detect(text: &str, skipped: usize) -> Result<Self> {
        let mut tables = Vec::new();
        let mut faults = Vec::new();
        for delimiter in USUAL_DELIMITERS.into_iter().filter(|delimiter| text.as_bytes().contains(delimiter)) {
            let split = text.lines().filter(|line| line.as_bytes().contains(&delimiter)).count();
            match records(text, delimiter, skipped) {
                Ok(rows) if rows.iter().all(|row| row.cells.len() == 1) => {}
                read => match read.and_then(|rows| Self::shaped(rows, delimiter)) {
                    Ok(table) => tables.push(table),
                    Err(fault) => faults.push((split, fault)),
                },
            }
        }
        match (tables.pop(), tables.pop(), faults.into_iter().rev().max_by_key(|(split, _)| *split)) {
            (Some(one), Some(other), _) => {
                let one = char::from(one.delimiter);
                let other = char::from(other.delimiter);
                Err(format!("the columns could be separated by {other:?} or by {one:?}; give `delimiter`").into())
            }
            (Some(table), None, _) => Ok(table),
            (None, _, Some((_, fault))) => Err(fault),
            (None, _, None) => Self::shaped(records(text, b',', skipped)?, b','),
        }
    }

    fn shaped(mut rows: Vec<Row>, delimiter: u8) -> Result<Self> {
        rows.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
        if rows.is_empty() {
            return Ok(Self { delimiter, header: Vec::new(), rows });
        }
        let Row { line: header_line, cells: mut header } = rows.remove(0);
        let width = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        for Row { line, cells } in &mut rows {
            // Spreadsheets pad rows with empty cells, but a cell with text needs a column.
            if cells.len() < width || cells[width..].iter().any(|cell| !cell.is_empty()) {
                let found = cells.len();
                let delimiter = char::from(delimiter);
                let fault =
                    format!("line {line} has {found} cells, and the header in line {header_line} names {width}");
                return Err(format!(
                    "{fault} when split at {delimiter:?}; mend the line, give `delimiter`, or {TITLE_ADVICE}"
                )
                .into());
            }
            cells.truncate(width);
        }
        header.truncate(width);
        let is_used: Vec<bool> = (0..width)
            .map(|column| !header[column].is_empty() || rows.iter().any(|row| !row.cells[column].is_empty()))
            .collect();
        for cells in rows.iter_mut().map(|row| &mut row.cells).chain([&mut header]) {
            let mut is_used = is_used.iter();
            cells.retain(|_| is_used.next() == Some(&true));
        }
        check_names(&header, header_line)?;
        if let Some(Row { line, .. }) = rows.iter().find(|row| row.cells == header && header.len() > 1) {
            return Err(format!("line {line} repeats the header; remove it").into());
        }
        Ok(Self { delimiter, header, rows })
    }

    /// The position of the column with this name, or of the only one that has it in another case or Unicode form.
    pub fn column(&self, name: &str) -> Result<usize> {
        let missing = || {
            if self.header.is_empty() {
                return format!("there is no column {}: the text is empty", excerpt(name));
            }
            let names: Vec<String> = self.header.iter().take(30).map(|name| excerpt(name)).collect();
            format!("there is no column {}; the header has: {}", excerpt(name), names.join(", "))
        };
        let wanted = name.trim();
        let folded = |name: &str| name.nfkc().collect::<String>().to_lowercase();
        let sought = folded(wanted);
        let mut alike = (0..self.header.len()).filter(|&at| folded(&self.header[at]) == sought);
        let exact = self.header.iter().position(|known| known == wanted);
        Ok(exact.or_else(|| alike.next().filter(|_| alike.next().is_none())).ok_or_else(missing)?)
    }
}

pub fn delimiter(inputs: Inputs) -> Result<Option<u8>> {
    match inputs.value("delimiter").as_str().map(str::as_bytes) {
        None | Some([]) => Ok(None),
        Some(b"\\t" | b"tab") => Ok(Some(b'\t')),
        Some(&[byte]) if !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        Some(_) => Err("`delimiter` must be one ASCII character, and not a quote or a line break".into()),
    }
}

fn check_names(header: &[String], line: usize) -> Result<()> {
    let mut seen = HashSet::new();
    for (name, position) in header.iter().zip(1..) {
        // pandas and R write the labels of the rows in a first column that has no name.
        if name.is_empty() && position > 1 {
            return Err(format!("column {position} has no name in line {line}; name it, or {TITLE_ADVICE}").into());
        }
        if !seen.insert(name) {
            return Err(format!("two columns are named {} in line {line}; rename one", excerpt(name)).into());
        }
    }
    Ok(())
}

fn records(text: &str, delimiter: u8, skipped: usize) -> Result<Vec<Row>> {
    let text = tidy_quotes(text, delimiter, skipped)?;
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(&text[..]);
    let rows = reader.records().map(|record| {
        let record = record?;
        // The reader's position is before any blank lines that it passed over.
        let (line, byte) = record.position().map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
        let line = skipped + line + text[byte..].iter().take_while(|byte| **byte == b'\n').count();
        Ok(Row { line, cells: record.iter().map(|cell| cell.trim().to_owned()).collect() })
    });
    rows.collect()
}

/// Drops spaces before an opening quote, and refuses quotes that don't close their cell. The reader
/// would take the first as text, and let the second swallow the lines that follow.
fn tidy_quotes(text: &str, delimiter: u8, skipped: usize) -> Result<Vec<u8>> {
    let ends_cell = |byte: &u8| *byte == delimiter || *byte == b'\n';
    let spaces = |bytes: &[u8]| bytes.iter().take_while(|byte| **byte == b' ' && delimiter != b' ').count();
    let mut rest = text.as_bytes();
    let mut tidy = Vec::with_capacity(text.len());
    while !rest.is_empty() {
        rest = &rest[spaces(rest)..];
        let mut length = 0;
        while rest.get(length) == Some(&b'"') {
            length +=
                rest[length + 1..].iter().position(|byte| *byte == b'"').map_or(rest.len() + 1, |inner| inner + 2);
        }
        let closes = |after: &[u8]| after.get(spaces(after)).is_none_or(ends_cell);
        if length > 0 && !rest.get(length..).is_some_and(closes) {
            let line = skipped + 1 + tidy.iter().filter(|byte| **byte == b'\n').count();
            let advice = "inside quotes, write a quote twice";
            return Err(format!("line {line} has a quote that doesn't close at the end of its cell; {advice}").into());
        }
        let (cell, after) =
            rest.split_at(rest[length..].iter().position(ends_cell).map_or(rest.len(), |end| length + end + 1));
        tidy.extend_from_slice(cell);
        rest = after;
    }
    Ok(tidy)
}
