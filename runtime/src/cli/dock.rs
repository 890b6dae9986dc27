//! The rows at the bottom of the terminal that are drawn anew: the input line, and what is under way.
//!
//! It moves the cursor only from where it left it, so it never asks the terminal anything, and all above it is the
//! terminal's ordinary scrollback.

use std::sync::Arc;

use anstream::adapter::strip_str;
use helve_core::command_line::signals::WriteUnderWay;
use tokio::sync::Notify;
use unicode_width::UnicodeWidthStr;

use super::stream::Stream;

const ERASE_BELOW: &str = "\x1b[J";
const ERASE_TO_THE_RIGHT: &str = "\x1b[K";
/// Without wrapping each row takes one, however the terminal measures its characters.
const WRAPPING_OFF: &str = "\x1b[?7l";
const WRAPPING_ON: &str = "\x1b[?7h";

/// What the dock shows.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Frame {
    pub(super) rows: Vec<String>,
    pub(super) cursor_row: usize,
    pub(super) cursor_column: usize,
    pub(super) size: Size,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Size {
    pub(super) columns: usize,
    pub(super) rows: usize,
}

impl Size {
    pub(super) fn of_terminal() -> Self {
        let (columns, rows) =
            crossterm::terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0).unwrap_or((80, 24));
        Self { columns: columns.into(), rows: rows.into() }
    }
}

pub(super) struct Dock {
    stream: Stream,
    drawn: Option<Frame>,
    /// The lines that [`set_live`](super::screen::set_live) was given.
    live: Vec<String>,
    /// Tells its owner to draw it again.
    changed: Arc<Notify>,
}

impl Dock {
    pub(super) fn new(stream: Stream, changed: Arc<Notify>) -> Self {
        Self { stream, drawn: None, live: Vec::new(), changed }
    }

    pub(super) fn live(&self) -> Vec<String> {
        self.live.clone()
    }

    pub(super) fn set_live(&mut self, lines: &[String]) {
        if self.live != lines {
            self.live = lines.to_vec();
            self.changed.notify_one();
        }
    }

    /// Leaves the cursor where something can be printed.
    pub(super) fn make_way(&mut self) {
        self.erase();
        self.changed.notify_one();
    }

    pub(super) fn erase(&mut self) {
        if let Some(drawn) = self.drawn.take() {
            self.write(&(to_top(&drawn) + ERASE_BELOW));
        }
    }

    /// For when the screen has been cleared, or was another program's.
    pub(super) fn forget(&mut self) {
        self.drawn = None;
    }

    pub(super) fn draw(&mut self, frame: Frame) {
        if self.drawn.as_ref() == Some(&frame) {
            return;
        }
        let mut text = self.drawn.as_ref().map(to_top).unwrap_or_default();
        if self.drawn.as_ref().is_some_and(|drawn| drawn.size != frame.size) {
            text += ERASE_BELOW;
        }
        text += WRAPPING_OFF;
        text += &frame.rows.join(&format!("{ERASE_TO_THE_RIGHT}\r\n"));
        text += ERASE_BELOW;
        text += WRAPPING_ON;
        text += &moved('A', frame.rows.len().saturating_sub(frame.cursor_row + 1));
        text += "\r";
        text += &moved('C', frame.cursor_column);
        self.write(&text);
        self.drawn = Some(frame);
    }

    fn write(&self, text: &str) {
        let _under_way = WriteUnderWay::begin();
        // A terminal that has gone is noticed by whoever reads the keys.
        let _ = self.stream.write(text);
    }
}

/// A terminal that has become narrower has wrapped the rows again.
fn to_top(drawn: &Frame) -> String {
    let columns = Size::of_terminal().columns;
    let height = |row: &String| width_of(row).min(drawn.size.columns).div_ceil(columns).max(1);
    let above: usize = drawn.rows.iter().take(drawn.cursor_row).map(height).sum();
    format!("\r{}", moved('A', above + drawn.cursor_column / columns))
}

fn moved(direction: char, steps: usize) -> String {
    if steps == 0 { String::new() } else { format!("\x1b[{steps}{direction}") }
}

fn width_of(row: &str) -> usize {
    strip_str(row).map(UnicodeWidthStr::width).sum()
}
