//! Writes CSV in which text stays text when a spreadsheet opens it.

use std::borrow::Cow;

use helve::{Inputs, Result};
use serde_json::Value;

use super::numbers::is_amount;
use crate::room::Room;

/// Spreadsheets for East Asian languages also take the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn write<R: IntoIterator<Item: AsRef<str>>>(
    rows: impl IntoIterator<Item = R>,
    delimiter: u8,
    inputs: Inputs,
) -> Result<Value> {
    let keeps_formulas = inputs.flag("keep_formulas");
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let mut room = Room::new();
    for row in rows {
        for cell in row {
            let cell = cell.as_ref();
            room.take(cell.len() + 1)?;
            let cell = if !keeps_formulas && is_formula(cell) { format!("'{cell}").into() } else { Cow::from(cell) };
            writer.write_field(&*cell)?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    Ok(String::from_utf8(writer.into_inner().map_err(|error| error.into_error())?)?.into())
}

/// An import may trim a cell before it looks at the start. A dash alone is a common way to write "none".
fn is_formula(cell: &str) -> bool {
    let trimmed = cell.trim_start();
    cell.starts_with(['\t', '\r']) || trimmed.starts_with(FORMULA_STARTS) && trimmed != "-" && !is_amount(trimmed)
}
