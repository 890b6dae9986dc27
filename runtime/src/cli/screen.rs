//! All that the command line prints passes through here, to be redacted, made safe for a terminal, and kept clear of
//! the progress lines and the line that the person is editing.

use std::borrow::Cow;
use std::io;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use clap::builder::styling::Style;
use helve_core::command_line::json;
use helve_core::command_line::signals::WriteUnderWay;
use helve_core::redact::Redactor;
use helve_core::text::{printable, shortened};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use serde::Serialize;

use super::dock::Dock;
pub(super) use super::stream::Stream;
pub(super) use super::tone::Tone;
use super::tty::{self, Echo};

/// A part of a line, made by [`Tone::text`] or [`Tone::name`].
#[derive(Clone)]
pub(super) struct Piece<'a> {
    tone: Tone,
    words: Cow<'a, str>,
}

#[derive(Default)]
struct Screen {
    /// Whether pipes get printable text too.
    always_printable: bool,
    /// The stream whose last line has no end yet.
    open_line: Option<Stream>,
    live: Option<ProgressBar>,
    /// Whether echo is off for the live lines, which an echoed key would push out of place.
    hushed: bool,
    /// While there is one, only whole lines are printed, above it.
    dock: Option<Dock>,
    unfinished: String,
    write_failure: Option<io::ErrorKind>,
}

static SCREEN: LazyLock<Mutex<Screen>> = LazyLock::new(Mutex::default);
static REDACTOR: OnceLock<Redactor> = OnceLock::new();

impl Tone {
    /// What a tool, a model, a file or a person wrote, which may hold a secret.
    pub(super) fn text(self, text: &str) -> Piece<'_> {
        Piece { tone: self, words: redacted(text) }
    }

    /// A name, an id or words of our own, which a secret that happens to match must not garble.
    pub(super) fn name(self, name: &str) -> Piece<'_> {
        Piece { tone: self, words: name.into() }
    }
}

impl Screen {
    fn render(&self, stream: Stream, pieces: &[Piece<'_>]) -> String {
        let (escape, colour) = (self.always_printable || stream.is_terminal(), stream.has_colour());
        let mut text = String::new();
        for Piece { tone, words } in pieces {
            let clean = if escape { printable(words) } else { Cow::Borrowed(&**words) };
            let style = if colour { tone.style() } else { Style::new() };
            // Each line has its own codes, as lines may be printed one by one.
            for (number, line) in clean.split('\n').enumerate() {
                if number > 0 {
                    text.push('\n');
                }
                if !line.is_empty() {
                    text += &format!("{style}{line}{style:#}");
                }
            }
        }
        text
    }

    fn send(&mut self, stream: Stream, text: &str) {
        if text.is_empty() {
            return;
        }
        self.open_line = (!text.ends_with('\n')).then_some(stream);
        let _under_way = WriteUnderWay::begin();
        let whole_lines: String;
        let mut text = text;
        if let Some(dock) = self.dock.as_mut().filter(|_| stream.is_terminal()) {
            let Some(end) = text.rfind('\n') else { return self.unfinished += text };
            whole_lines = std::mem::replace(&mut self.unfinished, text[end + 1..].to_owned()) + &text[..=end];
            text = &whole_lines;
            dock.make_way();
        }
        let written = match &self.live {
            Some(live) => live.suspend(|| stream.write(text)),
            None => stream.write(text),
        };
        if let (Err(error), Stream::Out) = (written, stream) {
            self.write_failure.get_or_insert(error.kind());
        }
    }

    fn end_line(&mut self) {
        if let Some(stream) = self.open_line {
            self.send(stream, "\n");
        }
    }

    fn clear_live(&mut self) {
        if let Some(live) = self.live.take() {
            live.finish_and_clear();
        }
        if std::mem::take(&mut self.hushed) {
            tty::set_echo(Echo::On);
        }
    }
}

pub(super) fn redact_with(redactor: Redactor) {
    let _ = REDACTOR.set(redactor);
}

pub(super) fn redacted(text: &str) -> Cow<'_, str> {
    REDACTOR.get().map_or(text.into(), |redactor| redactor.text(text))
}

/// Escapes control characters from now on even in a pipe, for output that is meant for a person.
pub(super) fn escape_always() {
    SCREEN.lock().always_printable = true;
}

pub(super) fn write_failure() -> Option<io::ErrorKind> {
    SCREEN.lock().write_failure
}

/// Prints pieces on a line of their own.
pub(super) fn line(stream: Stream, pieces: &[Piece<'_>]) {
    let mut screen = SCREEN.lock();
    let mut text = screen.render(stream, pieces);
    if !text.ends_with('\n') {
        text.push('\n');
    }
    if screen.open_line.is_some_and(|open| open == stream || (open.is_terminal() && stream.is_terminal())) {
        screen.end_line();
    }
    let elsewhere = screen.open_line;
    screen.send(stream, &text);
    screen.open_line = elsewhere;
}

/// Prints text that may stop in the middle of a line.
pub(super) fn fragment(stream: Stream, piece: Piece<'_>) {
    let mut screen = SCREEN.lock();
    screen.clear_live();
    let text = screen.render(stream, &[piece]);
    screen.send(stream, &text);
}

pub(super) fn end_line() {
    SCREEN.lock().end_line();
}

/// Notes that the terminal has echoed the end of the person's line.
pub(super) fn line_was_entered() {
    SCREEN.lock().open_line = None;
}

pub(super) fn out(text: impl AsRef<str>) {
    line(Stream::Out, &[Tone::Plain.text(text.as_ref())]);
}

/// Prints an id, an address or a script of our own making, which is of use only as it is.
pub(super) fn out_name(name: impl AsRef<str>) {
    line(Stream::Out, &[Tone::Plain.name(name.as_ref())]);
}

/// Tells the person something that is no part of the result.
pub(super) fn note(text: impl AsRef<str>) {
    line(Stream::Err, &[Tone::Faint.text(text.as_ref())]);
}

pub(super) fn warn(text: impl AsRef<str>) {
    line(Stream::Err, &[Tone::Caution.name("warning: "), Tone::Plain.text(text.as_ref())]);
}

pub(super) fn warn_of_each(problems: Vec<String>) {
    for problem in problems {
        warn(problem);
    }
}

/// Prints a JSON document.
pub(super) fn json(value: &impl Serialize) {
    send_json(&format!("{:#}\n", redacted_json(value)));
}

/// Prints JSON on one line.
pub(super) fn json_line(value: &impl Serialize) {
    send_json(&format!("{}\n", redacted_json(value)));
}

fn redacted_json(value: &impl Serialize) -> serde_json::Value {
    json::redacted(value, REDACTOR.get().unwrap_or(&Redactor::default()))
}

fn send_json(text: &str) {
    SCREEN.lock().send(Stream::Out, &if Stream::Out.is_terminal() { printable(text) } else { text.into() });
}

/// Text as one printable line. It is redacted first, so that shortening it can't leave half a secret.
pub(super) fn one_line(text: &str) -> String {
    joined(&redacted(text))
}

/// A name as one printable line.
pub(super) fn joined(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A description's first paragraph.
pub(super) fn summary(description: &str) -> &str {
    description.trim().split("\n\n").next().unwrap_or_default()
}

/// Text as one line that fits the terminal beside `used` other columns.
pub(super) fn fitted(text: &str, used: usize) -> String {
    shortened(&one_line(text), tty::columns().unwrap_or(100).saturating_sub(used + 2).max(20)).into()
}

/// Shows lines that are redrawn in place, under all else, or removes them. Only a terminal has them.
pub(super) fn set_live(lines: &[String]) {
    let mut screen = SCREEN.lock();
    if let Some(dock) = &mut screen.dock {
        return dock.set_live(lines);
    }
    if lines.is_empty() || !Stream::Err.is_terminal() {
        return screen.clear_live();
    }
    screen.end_line();
    if screen.live.is_none() {
        screen.hushed = tty::set_echo(Echo::Off);
    }
    let live = screen.live.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{spinner} {msg}").expect("the template is valid");
        let live = ProgressBar::new_spinner().with_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "));
        live.enable_steady_tick(Duration::from_millis(100));
        live
    });
    live.set_message(lines.iter().map(|line| fitted(line, 2)).collect::<Vec<_>>().join("\n  "));
}

/// Keeps the bottom of the terminal for a dock, or gives it back.
pub(super) fn set_dock(dock: Option<Dock>) {
    let mut screen = SCREEN.lock();
    screen.clear_live();
    screen.end_line();
    if let Some(mut old) = std::mem::replace(&mut screen.dock, dock) {
        old.erase();
    }
}

/// Does something with the dock, if there is one.
pub(super) fn with_dock<T>(work: impl FnOnce(&mut Dock) -> T) -> Option<T> {
    SCREEN.lock().dock.as_mut().map(work)
}

/// Pieces as printable text in their tones, for a row that is printed or docked later.
pub(super) fn styled(stream: Stream, pieces: &[Piece<'_>]) -> String {
    SCREEN.lock().render(stream, pieces)
}

/// Prints rows that are printable and styled already.
pub(super) fn rows(stream: Stream, rows: &[String]) {
    if !rows.is_empty() {
        let mut screen = SCREEN.lock();
        screen.end_line();
        screen.send(stream, &(rows.join("\n") + "\n"));
    }
}
