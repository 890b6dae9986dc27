//! Reads a column as numbers, in whichever notation it is written.

use std::sync::LazyLock;

use helve::{Inputs, Result};
use regex::Regex;

use super::table::Table;
use crate::ports::excerpt;

static NOTATIONS: LazyLock<[Notation; 2]> = LazyLock::new(|| [Notation::new('.', ','), Notation::new(',', '.')]);

/// A way to write numbers: a decimal mark, and the other mark, a space or an apostrophe between thousands.
struct Notation {
    decimal: char,
    shape: Regex,
}

impl Notation {
    fn new(decimal: char, thousands: char) -> Self {
        let grouped = format!(r"[1-9][0-9]{{0,2}}([{thousands} \u{{a0}}\u{{202f}}'’][0-9]{{3}})+");
        let shape = format!(r"^[+\-−]?(({grouped}|[0-9]+)([{decimal}][0-9]+)?|[{decimal}][0-9]+)([eE][+\-]?[0-9]+)?$");
        Self { decimal, shape: Regex::new(&shape).expect("the pattern is fixed") }
    }

    fn read(&self, cell: &str) -> Option<f64> {
        let bare = cell.chars().filter_map(|c| match c {
            '−' => Some('-'),
            _ if c == self.decimal => Some('.'),
            _ => Some(c).filter(|c| c.is_ascii_digit() || "+-eE".contains(*c)),
        });
        self.shape.is_match(cell).then(|| bare.collect::<String>().parse().ok())?
    }
}

/// What a cell is in each notation, leaving aside a currency or percent sign.
pub fn readings(cell: &str) -> [Option<f64>; 2] {
    let bare = cell.replacen(['$', '€', '£', '¥', '₹', '%'], "", 1);
    NOTATIONS.each_ref().map(|notation| notation.read(bare.trim()))
}

/// Whether a reader would take a cell for a number or an amount.
pub fn is_amount(cell: &str) -> bool {
    readings(cell).iter().any(Option::is_some)
}

/// Each row's number, or none for an empty cell. A column has one notation, so a cell that can be read in only one
/// way settles it for the rest.
pub fn read(table: &Table, column: usize, inputs: Inputs) -> Result<Vec<Option<f64>>> {
    let cells = || table.rows.iter().map(|row| (row.line, row.cells[column].as_str()));
    let mut notations: Vec<&Notation> = NOTATIONS.iter().collect();
    if let Some(decimal) = inputs.value("decimal").as_str().filter(|decimal| !decimal.is_empty()) {
        notations.retain(|notation| decimal == notation.decimal.to_string());
        notations.first().ok_or("`decimal` must be . or ,")?;
    }
    for (line, cell) in cells().filter(|(_, cell)| !cell.is_empty()) {
        notations.retain(|notation| notation.read(cell).is_some());
        if notations.is_empty() {
            let advice = "write it as a plain number with the decimal mark of the others, or leave it empty";
            return Err(format!("line {line}: {} can't be read as a number; {advice}", excerpt(cell)).into());
        }
    }
    let read = |(line, cell): (usize, &str)| {
        let readings: Vec<f64> = notations.iter().filter_map(|notation| notation.read(cell)).collect();
        match readings[..] {
            [] => Ok(None),
            [one, other] if one != other => {
                Err(format!("line {line}: {} could be {one} or {other}; give `decimal`", excerpt(cell)).into())
            }
            [one, ..] if one.abs() < 1e15 || cell.contains(['e', 'E']) => Ok(Some(one)),
            _ => Err(format!("line {line}: {} has too many digits to be exact; use csv_column", excerpt(cell)).into()),
        }
    };
    cells().map(read).collect()
}
