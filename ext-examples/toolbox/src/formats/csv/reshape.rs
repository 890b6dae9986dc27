//! Sorts, thins out and groups the rows of a table.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use helve::{Inputs, Result};
use serde_json::{Value, json};

use super::numbers::{self, is_amount};
use super::table::Table;
use super::write::write;
use crate::ports::number;
use crate::room::collect;
use crate::values::math;

pub fn sort(table: Table, inputs: Inputs) -> Result<Value> {
    let column = table.column(inputs.text("column"))?;
    let cells = || table.rows.iter().map(|row| row.cells[column].as_str());
    let order = if !inputs.flag("as_text") && cells().any(is_amount) {
        let read = numbers::read(&table, column, inputs);
        sorted(&read.map_err(|error| format!("{error}; or give `as_text`"))?, inputs)
    } else {
        sorted(&cells().map(|cell| Some(cell).filter(|cell| !cell.is_empty())).collect::<Vec<_>>(), inputs)
    };
    let rows = order.into_iter().map(|at| &table.rows[at].cells);
    write(std::iter::once(&table.header).chain(rows), table.delimiter, inputs)
}

/// The positions of the keys, in order. As in a spreadsheet, empty cells come last in either direction.
fn sorted<K: PartialOrd>(keys: &[Option<K>], inputs: Inputs) -> Vec<usize> {
    let descending = inputs.flag("descending");
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| match (&keys[a], &keys[b]) {
        (Some(a), Some(b)) => (if descending { b.partial_cmp(a) } else { a.partial_cmp(b) }).unwrap_or(Ordering::Equal),
        (a, b) => a.is_none().cmp(&b.is_none()),
    });
    order
}

pub fn unique(table: Table, inputs: Inputs) -> Result<Value> {
    let compared = match inputs.value("column").as_str() {
        Some(name) => table.column(name).map(|column| column..column + 1)?,
        None => 0..table.header.len(),
    };
    let mut seen = HashSet::new();
    let rows = table.rows.iter().map(|row| &row.cells).filter(|cells| seen.insert(&cells[compared.clone()]));
    write(std::iter::once(&table.header).filter(|header| !header.is_empty()).chain(rows), table.delimiter, inputs)
}

pub fn group(table: Table, inputs: Inputs) -> Result<Value> {
    table.check_no_subtotals(inputs)?;
    let column = table.column(inputs.text("column"))?;
    let amounts = match inputs.value("sum").as_str() {
        Some(name) => Some(numbers::read(&table, table.column(name)?, inputs)?),
        None => None,
    };
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (at, row) in table.rows.iter().enumerate() {
        let position = *positions.entry(&row.cells[column]).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(members) => members.push(at),
            None => groups.push(vec![at]),
        }
    }
    collect(groups.iter().map(|members| {
        let mut group = json!({ "value": table.rows[members[0]].cells[column], "count": members.len() });
        if let Some(amounts) = &amounts {
            group["sum"] = number(math::sum(members.iter().filter_map(|&at| amounts[at])))?;
        }
        Ok(group)
    }))
}
