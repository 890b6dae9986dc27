//! Renders a reply as it streams.
//!
//! A line is rendered for good once it is whole, and only the unfinished one is ever drawn again. That has a longest
//! length, so a reply costs time linear in its own.

use pulldown_cmark::{Event, Options, Parser};
use termimad::minimad::Alignment;
use termimad::{CompoundStyle, MadSkin};

use super::highlight::Highlighter;
use super::layout::{Rows, visible};
use crate::cli::screen::{self, Stream, Tone};

/// A longer line is rendered in parts.
const LONGEST_UNFINISHED: usize = 1500;
/// A table's rows wait for each other, as they share their columns' widths. A longer one is rendered in parts.
const MOST_TABLE_ROWS: usize = 100;
const SHOWN_TABLE_ROWS: usize = 8;
/// With fewer columns, the renderer's marks and borders would leave no room for text.
const NARROWEST: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Reply,
    /// Faint, and as it was written.
    Thinking,
}

pub(super) struct Markdown {
    kind: Kind,
    skin: MadSkin,
    unfinished: String,
    /// Whether that is the rest of a line whose start has been rendered.
    is_continued: bool,
    fence: Option<Fence>,
    table: Vec<String>,
}

struct Fence {
    /// The backticks or tildes that opened it.
    marker: String,
    highlighter: Highlighter,
}

impl Markdown {
    pub(super) fn new(kind: Kind) -> Self {
        Self { kind, skin: skin(), unfinished: String::new(), is_continued: false, fence: None, table: Vec::new() }
    }

    pub(super) fn kind(&self) -> Kind {
        self.kind
    }

    /// Gives the rows that are now final.
    pub(super) fn push(&mut self, text: &str, columns: usize) -> Vec<String> {
        let mut rows = Vec::new();
        for letter in text.chars() {
            if letter == '\n' {
                let line = std::mem::take(&mut self.unfinished);
                self.render_line(&line, columns, &mut rows);
                self.is_continued = false;
                continue;
            }
            self.unfinished.push(letter);
            if self.unfinished.len() > LONGEST_UNFINISHED {
                let space = self.unfinished.rfind(' ').filter(|place| *place > LONGEST_UNFINISHED / 2);
                let rest = self.unfinished.split_off(space.map_or(self.unfinished.len(), |place| place + 1));
                let start = std::mem::replace(&mut self.unfinished, rest);
                self.is_continued = true;
                self.render_line(&start, columns, &mut rows);
            }
        }
        rows
    }

    /// Gives all that is left.
    pub(super) fn finish(mut self, columns: usize) -> Vec<String> {
        let mut rows = if self.unfinished.is_empty() { Vec::new() } else { self.push("\n", columns) };
        self.end_table(columns, &mut rows);
        rows
    }

    /// What isn't final yet, as it looks now.
    pub(super) fn preview(&self, columns: usize) -> Vec<String> {
        let waiting = &self.table[self.table.len().saturating_sub(SHOWN_TABLE_ROWS)..];
        let mut rows = if waiting.is_empty() { Vec::new() } else { self.rendered_table(waiting, columns) };
        let line = visible(self.unfinished.trim_end_matches('\r'));
        match self.kind {
            _ if line.is_empty() => {}
            Kind::Thinking => rows.extend(wrapped(&line, columns).iter().map(|row| faint(row))),
            Kind::Reply if self.fence.is_some() || line.trim_start().starts_with('|') => {
                rows.extend(wrapped(&line, columns))
            }
            Kind::Reply => rows.extend(self.prose(&line, columns)),
        }
        rows
    }

    fn render_line(&mut self, line: &str, columns: usize, rows: &mut Vec<String>) {
        let line = visible(line.trim_end_matches('\r'));
        let start = if self.is_continued { "" } else { line.trim() };
        if self.kind == Kind::Thinking {
            return rows.push(faint(&line));
        }
        if let Some(fence) = &mut self.fence {
            let closes =
                start.starts_with(&fence.marker) && start.chars().all(|letter| fence.marker.starts_with(letter));
            // Code is left for the terminal to wrap, so that it can be copied.
            rows.push(if closes { faint(&line) } else { fence.highlighter.line(&line) });
            self.fence.take_if(|_| closes);
            return;
        }
        if start.starts_with('|') {
            self.table.push(start.to_owned());
            if self.table.len() >= MOST_TABLE_ROWS {
                self.end_table(columns, rows);
            }
            return;
        }
        self.end_table(columns, rows);
        self.fence = Fence::opened_by(start);
        if self.fence.is_some() { rows.push(faint(&line)) } else { rows.extend(self.prose(&line, columns)) }
    }

    fn end_table(&mut self, columns: usize, rows: &mut Vec<String>) {
        let table = std::mem::take(&mut self.table);
        if !table.is_empty() {
            rows.extend(self.rendered_table(&table, columns));
        }
    }

    /// The renderer would drop the cells that it has no room for, so such a table stays as it was written.
    fn rendered_table(&self, table: &[String], columns: usize) -> Vec<String> {
        let cells = table.iter().map(|row| row.matches('|').count()).max().unwrap_or(0);
        if columns < NARROWEST.max(cells * 6) {
            return table.iter().flat_map(|row| wrapped(row, columns)).collect();
        }
        let rows: Vec<String> = table.iter().map(|row| with_literals_escaped(row)).collect();
        self.rendered(&rows.join("\n"), columns)
    }

    /// The renderer would take an indented line for code.
    fn prose(&self, line: &str, columns: usize) -> Vec<String> {
        let text = line.trim_start();
        let indent = (line.len() - text.len()).min(columns / 3);
        if text.is_empty() || columns < NARROWEST || text.starts_with(['|', '~']) || text.starts_with("```") {
            return wrapped(line, columns);
        }
        let rows = self.rendered(&with_literals_escaped(text), columns - indent);
        rows.iter().map(|row| format!("{:indent$}{row}", "")).collect()
    }

    fn rendered(&self, markdown: &str, columns: usize) -> Vec<String> {
        self.skin.text(markdown, Some(columns)).to_string().lines().map(|row| row.trim_end().to_owned()).collect()
    }
}

impl Fence {
    fn opened_by(line: &str) -> Option<Self> {
        let sign = line.chars().next().filter(|sign| matches!(sign, '`' | '~'))?;
        let about = line.trim_start_matches(sign);
        let marker = &line[..line.len() - about.len()];
        let language = about.trim().split([' ', ',']).next().unwrap_or_default();
        (marker.len() >= 3 && !about.contains('`'))
            .then(|| Self { marker: marker.to_owned(), highlighter: Highlighter::new(language) })
    }
}

/// The renderer takes every star and backtick for markup, and would drop those of `*.rs` or `2*3`. A real parser tells
/// which are text.
fn with_literals_escaped(line: &str) -> String {
    let (mut escaped, mut copied) = (String::new(), 0);
    for (event, place) in Parser::new_ext(line, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        if !matches!(event, Event::Text(_) | Event::InlineHtml(_) | Event::Html(_)) || place.start < copied {
            continue;
        }
        escaped += &line[copied..place.start];
        for letter in line[place.clone()].chars() {
            if "*`~".contains(letter) && !escaped.ends_with('\\') {
                escaped.push('\\');
            }
            escaped.push(letter);
        }
        copied = place.end;
    }
    escaped + &line[copied..]
}

fn wrapped(line: &str, columns: usize) -> Vec<String> {
    let mut rows = Rows::new(columns);
    rows.add(line);
    rows.rows
}

fn faint(line: &str) -> String {
    screen::styled(Stream::Out, &[Tone::Faint.name(line)])
}

fn skin() -> MadSkin {
    use termimad::crossterm::style::Attribute;

    let mut skin = MadSkin::no_style();
    skin.quote_mark.set_char('│');
    skin.bullet.set_char('•');
    if Stream::Out.has_colour() {
        skin.bold.add_attr(Attribute::Bold);
        skin.italic.add_attr(Attribute::Italic);
        skin.strikeout.add_attr(Attribute::CrossedOut);
        skin.inline_code = style_of(Tone::Code);
        for header in &mut skin.headers {
            header.compound_style = style_of(Tone::Accent);
            header.align = Alignment::Unspecified;
        }
    }
    skin
}

fn style_of(tone: Tone) -> CompoundStyle {
    use clap::builder::styling::{Color, Effects};
    use termimad::crossterm::style::{self, Attribute};

    let mut compound = CompoundStyle::default();
    match tone.style().get_fg_color() {
        Some(Color::Ansi(colour)) => compound.set_fg(style::Color::AnsiValue(colour as u8)),
        Some(Color::Ansi256(colour)) => compound.set_fg(style::Color::AnsiValue(colour.0)),
        Some(Color::Rgb(colour)) => compound.set_fg(style::Color::Rgb { r: colour.0, g: colour.1, b: colour.2 }),
        None => {}
    }
    if tone.style().get_effects().contains(Effects::BOLD) {
        compound.add_attr(Attribute::Bold);
    }
    compound
}
