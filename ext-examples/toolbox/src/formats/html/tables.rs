//! The tables of a page, as rows of texts.

use helve::Result;
use serde_json::Value;

use super::pieces::{self, Piece, Tag, is_block};
use crate::room::Room;
use crate::text::string::squeeze;

/// The most that a browser lets a cell span.
const MOST_COLUMNS: usize = 1000;
const MOST_ROWS: usize = 65534;

#[derive(Clone)]
struct Cell {
    text: String,
    columns: usize,
    rows: usize,
}

impl Cell {
    fn new(tag: &Tag) -> Self {
        let span =
            |name, most| tag.attribute(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1).clamp(1, most);
        Self { text: String::new(), columns: span("colspan", MOST_COLUMNS), rows: span("rowspan", MOST_ROWS) }
    }
}

#[derive(Default)]
struct Table {
    rows: Vec<Vec<Cell>>,
    is_in_cell: bool,
}

impl Table {
    fn take(&mut self, piece: Piece) {
        match piece {
            Piece::Open(tag) if tag.name == "tr" => {
                self.rows.push(Vec::new());
                self.is_in_cell = false;
            }
            Piece::Open(tag) if tag.name == "td" || tag.name == "th" => {
                match self.rows.last_mut() {
                    Some(row) => row.push(Cell::new(&tag)),
                    None => self.rows.push(vec![Cell::new(&tag)]),
                }
                self.is_in_cell = true;
            }
            Piece::Close(name) if ["td", "th", "tr"].contains(&name.as_str()) => self.is_in_cell = false,
            Piece::Open(Tag { name, .. }) | Piece::Close(name) if is_block(&name) => self.write(" "),
            Piece::Text(text) => self.write(&text),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.last_mut()).filter(|_| self.is_in_cell) {
            cell.text += text;
        }
    }

    /// A cell that spans others is repeated in each, so that every text stays in its column.
    fn grid(self, room: &mut Room) -> Result<Value> {
        let mut grid = Vec::new();
        let mut above: Vec<Cell> = Vec::new();
        for row in self.rows {
            let mut own = row
                .into_iter()
                .flat_map(|cell| std::iter::repeat_n(Cell { text: squeeze(&cell.text), ..cell }, cell.columns));
            let reach = above.iter().rposition(|cell| cell.rows > 1).map_or(0, |last| last + 1);
            let mut cells = Vec::new();
            loop {
                let cell = match above.get(cells.len()).filter(|cell| cell.rows > 1) {
                    Some(cell) => Some(Cell { rows: cell.rows - 1, ..cell.clone() }),
                    None => own.next(),
                };
                let gap = (cells.len() < reach).then(|| Cell { text: String::new(), columns: 1, rows: 1 });
                let Some(cell) = cell.or(gap) else { break };
                room.take(cell.text.len() + r#""","#.len())?;
                cells.push(cell);
            }
            grid.push(cells.iter().map(|cell| cell.text.as_str()).collect::<Value>());
            above = cells;
        }
        Ok(grid.into())
    }
}

/// A table inside another is listed on its own.
pub fn read(page: &str) -> Result<Value> {
    let mut tables: Vec<Table> = Vec::new();
    let mut open = Vec::new();
    for piece in pieces::seen(page, &[]) {
        match (piece, open.last()) {
            (Piece::Open(tag), _) if tag.name == "table" => {
                open.push(tables.len());
                tables.push(Table::default());
            }
            (Piece::Close(name), _) if name == "table" => open.truncate(open.len().saturating_sub(1)),
            (piece, Some(&innermost)) => tables[innermost].take(piece),
            (_, None) => {}
        }
    }
    let mut room = Room::new();
    tables.into_iter().map(|table| table.grid(&mut room)).collect()
}
