//! Tables as CSV text. The first row is the header.

use std::collections::HashSet;

use helve::PortType::{Json, Number, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use regex::Regex;
use serde_json::Value;

use super::table::{Row, Table, delimiter};
use crate::ports::{array, excerpt, number, plain};
use crate::room::{Room, collect, fitted, reserve};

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
        select, &[TEXT, Port::required("columns", Json, "An array of names."), DELIMITER, SKIP, FIRST, LAST], Text),
    CSV.preset("csv_filter", "Filter rows", "Keeps the rows in which a column has a value.",
        filter, &[TEXT, COLUMN, Port::required("equals", Text, "The value."), DELIMITER, SKIP, FIRST, LAST], Text),
    CSV.preset("csv_to_markdown", "CSV to Markdown", "Writes CSV as a Markdown table.", to_markdown, WHOLE, Text),
    CSV.preset("csv_write", "Write CSV", "Writes an array of objects as CSV, with a column for each key.", from_objects,
        &[Port::required("rows", Json, "An array of objects."), Port::optional("delimiter", Text, "A comma by default.")],
        Text),
];

fn parse(Table { header, rows, .. }: Table, _: Inputs) -> Result<Value> {
    let object = |row: Row| header.iter().cloned().zip(row.cells.into_iter().map(Value::from)).collect::<Args>();
    collect(rows.into_iter().map(|row| Ok(object(row).into())))
}

fn column(table: Table, inputs: Inputs) -> Result<Value> {
    let column = table.column(inputs.text("column"))?;
    Ok(table.rows.iter().map(|row| row.cells[column].as_str()).collect())
}

/// A way to write numbers: a decimal mark, and the other mark, a space or an apostrophe between thousands.
struct Notation {
    decimal: char,
    shape: Regex,
}

impl Notation {
    fn new(decimal: char, thousands: char) -> Result<Self> {
        let grouped = format!(r"[1-9][0-9]{{0,2}}([{thousands} \u{{a0}}\u{{202f}}'’][0-9]{{3}})+");
        let shape = format!(r"^[+\-−]?(({grouped}|[0-9]+)([{decimal}][0-9]+)?|[{decimal}][0-9]+)([eE][+\-]?[0-9]+)?$");
        Ok(Self { decimal, shape: Regex::new(&shape)? })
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

/// A column has one notation, so a cell that can be read in only one way settles it for the rest.
fn numbers(table: Table, inputs: Inputs) -> Result<Value> {
    let column = table.column(inputs.text("column"))?;
    let cells =
        || table.rows.iter().map(|row| (row.line, row.cells[column].as_str())).filter(|(_, cell)| !cell.is_empty());
    let mut notations = vec![Notation::new('.', ',')?, Notation::new(',', '.')?];
    if let Some(decimal) = inputs.value("decimal").as_str().filter(|decimal| !decimal.is_empty()) {
        notations.retain(|notation| decimal == notation.decimal.to_string());
        notations.first().ok_or("`decimal` must be . or ,")?;
    }
    for (line, cell) in cells() {
        notations.retain(|notation| notation.read(cell).is_some());
        if notations.is_empty() {
            let advice = "write it as a plain number with the decimal mark of the others, or leave it empty";
            return Err(format!("line {line}: {} can't be read as a number; {advice}", excerpt(cell)).into());
        }
    }
    let read = |(line, cell): (usize, &str)| {
        let readings: Vec<f64> = notations.iter().filter_map(|notation| notation.read(cell)).collect();
        match readings[..] {
            [one, other] if one != other => {
                Err(format!("line {line}: {} could be {one} or {other}; give `decimal`", excerpt(cell)).into())
            }
            [one, ..] if one.abs() < 1e15 || cell.contains(['e', 'E']) => number(one),
            _ => Err(format!("line {line}: {} has too many digits to be exact; use csv_column", excerpt(cell)).into()),
        }
    };
    cells().map(read).collect()
}

fn write<R: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = R>, delimiter: u8) -> Result<Value> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let mut room = Room::new();
    for row in rows {
        for cell in row {
            room.take(cell.as_ref().len() + 1)?;
            writer.write_field(cell.as_ref())?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    Ok(String::from_utf8(writer.into_inner().map_err(|error| error.into_error())?)?.into())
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
    write(lines(&table).map(|cells| columns.iter().map(|&column| &cells[column])), table.delimiter)
}

fn filter(mut table: Table, inputs: Inputs) -> Result<Value> {
    let column = table.column(inputs.text("column"))?;
    table.rows.retain(|row| row.cells[column] == inputs.text("equals").trim());
    write(lines(&table), table.delimiter)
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
    write(std::iter::once(header).chain(rows), delimiter(inputs)?.unwrap_or(b','))
}
