//! Tables as CSV text. The first row is the header.

mod numbers;
mod reshape;
mod table;
mod totals;
mod write;

use std::collections::HashSet;

use helve::PortType::{Boolean, Json, Number, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use serde_json::Value;

use self::table::{Row, Table, delimiter};
use self::write::write;
use crate::ports::{array, number, plain};
use crate::room::{collect, fitted, reserve};

type Work = fn(Table, Inputs) -> Result<Value>;

const CSV: Engine<Work> = Engine::new("csv", |work, inputs| fitted(work(Table::read(inputs)?, inputs)?));

const TEXT: Port = Port::required("text", Text, "CSV with a header row.");
const DELIMITER: Port =
    Port::optional("delimiter", Text, "By default, whichever of comma, semicolon, tab and | makes a table.");
const SKIP: Port = Port::optional("skip_lines", Number, "The lines above the header.");
const FIRST: Port = Port::optional("skip_first", Number, "The rows to drop below the header, such as units.");
const LAST: Port = Port::optional("skip_last", Number, "The rows to drop at the end, such as totals.");
const COLUMN: Port = Port::required("column", Text, "A column's name.");
const DECIMAL: Port =
    Port::optional("decimal", Text, "The decimal mark, . or , where a number could be read either way.");
const FORMULAS: Port =
    Port::optional("keep_formulas", Boolean, "Writes the likes of =1+1 as they are, for a spreadsheet to run.");
const WHOLE: &[Port] = &[TEXT, DELIMITER, SKIP, FIRST, LAST];

#[rustfmt::skip]
pub static TABLE: &[Preset<Work>] = &[
    CSV.preset("csv_parse", "Parse CSV", "Reads CSV as an array of objects. Every value stays text.", parse, WHOLE, Json),
    CSV.preset("csv_header", "CSV header", "Lists the names of the columns.", |table, _| Ok(table.header.into()), WHOLE, Json),
    CSV.preset("csv_count", "Count rows", "Counts the rows below the header that aren't empty.",
        |table, _| Ok(table.rows.len().into()), WHOLE, Number),
    CSV.preset("csv_column", "Take a column", "Gives one column as an array of texts.",
        column, &[TEXT, COLUMN, DELIMITER, SKIP, FIRST, LAST], Json),
    CSV.preset("csv_numbers", "Take numbers", "Gives one column as an array of numbers, leaving out empty cells.",
        numbers, &[TEXT, COLUMN, DECIMAL, DELIMITER, SKIP, FIRST, LAST], Json),
    CSV.preset("csv_select", "Select columns", "Keeps some columns, in the order given.",
        select, &[TEXT, Port::required("columns", Json, "An array of names."), DELIMITER, SKIP, FIRST, LAST, FORMULAS], Text),
    CSV.preset("csv_filter", "Filter rows", "Keeps the rows in which a column has a value.",
        filter, &[TEXT, COLUMN, Port::required("equals", Text, "The value."), DELIMITER, SKIP, FIRST, LAST, FORMULAS], Text),
    CSV.preset("csv_to_markdown", "CSV to Markdown", "Writes CSV as a Markdown table.", to_markdown, WHOLE, Text),
    CSV.preset("csv_write", "Write CSV", "Writes an array of objects as CSV, with a column for each key.", from_objects, &[
        Port::required("rows", Json, "An array of objects."),
        Port::optional("delimiter", Text, "A comma by default."),
        FORMULAS,
    ], Text),
    CSV.preset("csv_sort", "Sort rows", "Sorts rows by a column: numbers by size, texts by code point, empty cells last.",
        reshape::sort, &[
        TEXT,
        COLUMN,
        Port::optional("descending", Boolean, "Puts the largest first."),
        Port::optional("as_text", Boolean, "Sorts as text even if the column has numbers."),
        DECIMAL, DELIMITER, SKIP, FIRST, LAST, FORMULAS,
    ], Text),
    CSV.preset("csv_unique", "Remove repeated rows", "Keeps the first of each set of equal rows.", reshape::unique,
        &[TEXT, Port::optional("column", Text, "Compares only this column."), DELIMITER, SKIP, FIRST, LAST, FORMULAS], Text),
    CSV.preset("csv_group", "Total by group", "Counts the rows for each value of a column, as objects with `value` and `count`.",
        reshape::group, &[
        TEXT,
        COLUMN,
        Port::optional("sum", Text, "A column of numbers to add up for each value, as `sum`."),
        DECIMAL, DELIMITER, SKIP, FIRST, LAST,
    ], Json),
];

fn parse(Table { header, rows, .. }: Table, _: Inputs) -> Result<Value> {
    let object = |row: Row| header.iter().cloned().zip(row.cells.into_iter().map(Value::from)).collect::<Args>();
    collect(rows.into_iter().map(|row| Ok(object(row).into())))
}

fn column(table: Table, inputs: Inputs) -> Result<Value> {
    let column = table.column(inputs.text("column"))?;
    Ok(table.rows.iter().map(|row| row.cells[column].as_str()).collect())
}

fn numbers(table: Table, inputs: Inputs) -> Result<Value> {
    table.check_no_subtotals(inputs)?;
    let column = table.column(inputs.text("column"))?;
    numbers::read(&table, column, inputs)?.into_iter().flatten().map(number).collect()
}

fn lines(table: &Table) -> impl Iterator<Item = &Vec<String>> {
    std::iter::once(&table.header).chain(table.rows.iter().map(|row| &row.cells))
}

fn select(table: Table, inputs: Inputs) -> Result<Value> {
    let names = array(inputs, "columns")?;
    if names.is_empty() {
        return Err("`columns` can't be empty".into());
    }
    reserve(names.len(), table.header.len())?;
    let columns = names.iter().map(|name| table.column(&plain(name))).collect::<Result<Vec<_>>>()?;
    write(lines(&table).map(|cells| columns.iter().map(|&column| &cells[column])), table.delimiter, inputs)
}

fn filter(mut table: Table, inputs: Inputs) -> Result<Value> {
    let column = table.column(inputs.text("column"))?;
    table.rows.retain(|row| row.cells[column] == inputs.text("equals").trim());
    write(lines(&table), table.delimiter, inputs)
}

fn to_markdown(table: Table, _: Inputs) -> Result<Value> {
    let mut text = String::new();
    for (index, cells) in lines(&table).filter(|cells| !cells.is_empty()).enumerate() {
        for cell in cells {
            text += "| ";
            for c in cell.chars() {
                match c {
                    '\n' => text += "<br>",
                    _ if "\\|`*_[]<>&~".contains(c) => text.extend(['\\', c]),
                    _ => text.push(c),
                }
            }
            text.push(' ');
        }
        text += "|\n";
        if index == 0 {
            text += &("| --- ".repeat(cells.len()) + "|\n");
        }
    }
    Ok(text.into())
}

fn from_objects(_: Table, inputs: Inputs) -> Result<Value> {
    let objects = array(inputs, "rows")?.iter().enumerate();
    let objects =
        objects.map(|(index, row)| row.as_object().ok_or_else(|| format!("item {index} of `rows` is not an object")));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    let keys: Vec<&str> =
        objects.iter().flat_map(|row| row.keys().map(String::as_str)).filter(|key| seen.insert(*key)).collect();
    if keys.is_empty() {
        return Ok("".into());
    }
    let header: Vec<_> = keys.iter().map(|key| (*key).into()).collect();
    let rows = objects.iter().map(|row| keys.iter().map(|key| row.get(*key).map(plain).unwrap_or_default()).collect());
    write(std::iter::once(header).chain(rows), delimiter(inputs)?.unwrap_or(b','), inputs)
}
