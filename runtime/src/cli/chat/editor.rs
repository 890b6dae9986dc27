//! The input line of a terminal. It is live at all times, and borrowed for questions and lists.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use helve_core::text::shortened;
use tokio::sync::Notify;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::Instant;

use super::completion::Completions;
use super::draft::{Draft, Intent};
use super::history::History;
use super::layout::clipped;
use super::picker::{Choice, Picker};
use crate::cli::dock::{Dock, Frame, Size};
use crate::cli::screen::{self, Stream, Tone};
use crate::cli::tty;

/// How long the keys must rest before a question takes the line from a message that is being typed.
const PAUSE: Duration = Duration::from_secs(1);
const MOST_ROWS: usize = 8;
const BRACKETED_PASTE_ON: &str = "\x1b[?2004h";
const BRACKETED_PASTE_OFF: &str = "\x1b[?2004l";
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

pub(super) enum Typed {
    Line(String),
    Chosen(Choice),
    /// Tab, with the text before the cursor.
    Complete(String),
    Escape,
    Interrupt,
    End,
    Nothing,
}

/// What the line is being used for.
enum Use {
    Message,
    Answer,
    Filter(Picker),
}

pub(super) struct Editor {
    stream: Stream,
    events: UnboundedReceiver<Event>,
    changed: Arc<Notify>,
    draft: Draft,
    used_for: Use,
    /// The message that was being typed when the line was borrowed.
    set_aside: String,
    history: History,
    /// The entry that is shown, and the draft that it replaced.
    recalled: Option<(usize, String)>,
    suggestions: Vec<String>,
    last_key: Instant,
}

impl Editor {
    pub(super) fn start(stream: Stream, history: Option<PathBuf>) -> io::Result<Self> {
        let ((send, events), changed) = (unbounded_channel(), Arc::new(Notify::new()));
        let editor = Self {
            stream,
            events,
            changed,
            draft: Draft::new(),
            used_for: Use::Message,
            set_aside: String::new(),
            history: History::load(history),
            recalled: None,
            suggestions: Vec::new(),
            last_key: Instant::now(),
        };
        editor.take_terminal()?;
        let read = move || while crossterm::event::read().is_ok_and(|event| send.send(event).is_ok()) {};
        std::thread::Builder::new().name("keyboard".into()).spawn(read)?;
        Ok(editor)
    }

    fn take_terminal(&self) -> io::Result<()> {
        crossterm::terminal::enable_raw_mode()?;
        tty::keep_line_ends();
        screen::set_dock(Some(Dock::new(self.stream, self.changed.clone())));
        self.stream.write(BRACKETED_PASTE_ON)
    }

    fn give_terminal_back(&self) {
        screen::set_dock(None);
        let _ = self.stream.write(BRACKETED_PASTE_OFF);
        let _ = crossterm::terminal::disable_raw_mode();
    }

    /// Also returns when the dock has to be drawn again.
    pub(super) async fn next(&mut self) -> Typed {
        tokio::select! {
            biased;
            event = self.events.recv() => event.map_or(Typed::End, |event| self.take(event)),
            () = self.changed.notified() => Typed::Nothing,
        }
    }

    /// From when on a question may have the line. Until then, keys still belong to the message.
    pub(super) fn free_at(&self) -> Instant {
        match self.used_for {
            _ if !self.events.is_empty() => Instant::now() + PAUSE,
            Use::Message if self.draft.text().is_empty() => self.last_key,
            _ => self.last_key + PAUSE,
        }
    }

    pub(super) fn lend_to_question(&mut self) {
        self.lend(Use::Answer);
    }

    pub(super) fn lend_to(&mut self, picker: Picker) {
        self.lend(Use::Filter(picker));
    }

    fn lend(&mut self, to: Use) {
        self.take_back();
        self.set_aside = self.draft.replace(String::new());
        self.used_for = to;
    }

    /// Goes back to the message that was being typed.
    pub(super) fn take_back(&mut self) {
        if !matches!(std::mem::replace(&mut self.used_for, Use::Message), Use::Message) {
            self.draft.replace(std::mem::take(&mut self.set_aside));
        }
    }

    /// Puts text before the message that is being typed.
    pub(super) fn put_back(&mut self, text: &str) {
        let joined = |typed: &str| if typed.is_empty() { text.to_owned() } else { format!("{text}\n{typed}") };
        if matches!(self.used_for, Use::Message) {
            self.draft.replace(joined(self.draft.text()));
        } else {
            self.set_aside = joined(&self.set_aside);
        }
    }

    pub(super) fn complete(&mut self, completions: Completions) {
        if let Some(text) = completions.certain_part(self.draft.before_cursor()) {
            self.draft.replace_from(completions.start, &text);
        }
        if completions.values.len() > 1 {
            self.suggestions = completions.values;
        }
    }

    fn take(&mut self, event: Event) -> Typed {
        let key = match &event {
            Event::Key(KeyEvent { kind: KeyEventKind::Release, .. }) => return Typed::Nothing,
            Event::Key(key) => Some((key.modifiers, key.code)),
            Event::Paste(_) => None,
            _ => return Typed::Nothing,
        };
        self.last_key = Instant::now();
        self.suggestions.clear();
        let intent = match key {
            Some((_, KeyCode::Tab)) if matches!(self.used_for, Use::Message) => {
                return Typed::Complete(self.draft.before_cursor().to_owned());
            }
            Some((KeyModifiers::CONTROL, KeyCode::Char('z'))) => return self.suspend(),
            // What Enter becomes if it is typed before the terminal is ours.
            Some((KeyModifiers::CONTROL, KeyCode::Char('j'))) => Intent::Enter,
            _ => self.draft.take_key(event),
        };
        match self.used_for {
            Use::Filter(_) => self.in_list(intent),
            _ => self.in_line(intent),
        }
    }

    fn in_line(&mut self, intent: Intent) -> Typed {
        let is_message = matches!(self.used_for, Use::Message);
        match intent {
            Intent::Enter => {
                let line = self.draft.replace(String::new());
                if is_message {
                    self.recalled = None;
                    self.history.add(&line);
                }
                return Typed::Line(line);
            }
            Intent::Escape => return Typed::Escape,
            Intent::Interrupt if is_message && !self.draft.text().is_empty() => drop(self.draft.replace(String::new())),
            Intent::Interrupt => return Typed::Interrupt,
            Intent::End => return Typed::End,
            Intent::Up if is_message => self.recall(-1),
            Intent::Down if is_message => self.recall(1),
            Intent::Search if is_message => {
                let option = |line: &String| (screen::joined(&shortened(line, 500)), Choice::Text(line.clone()));
                self.lend_to(Picker::new("Earlier lines", self.history.entries().iter().rev().map(option).collect()));
            }
            Intent::ClearScreen => {
                let _ = self.stream.write(CLEAR_SCREEN);
                screen::with_dock(Dock::forget);
            }
            _ => {}
        }
        Typed::Nothing
    }

    fn in_list(&mut self, intent: Intent) -> Typed {
        let Use::Filter(picker) = &mut self.used_for else { return Typed::Nothing };
        match intent {
            Intent::Up => picker.step(-1),
            Intent::Down | Intent::Search => picker.step(1),
            Intent::Edited => picker.narrow_to(self.draft.text()),
            Intent::Enter => {
                let Some(choice) = picker.chosen() else { return Typed::Nothing };
                self.take_back();
                return Typed::Chosen(choice);
            }
            Intent::Escape | Intent::Interrupt | Intent::End => self.take_back(),
            Intent::ClearScreen => {}
        }
        Typed::Nothing
    }

    fn recall(&mut self, step: isize) {
        let entries = self.history.entries();
        let (place, typed) = self.recalled.take().unwrap_or_else(|| (entries.len(), self.draft.text().to_owned()));
        let place = place.saturating_add_signed(step);
        self.draft.replace(entries.get(place).unwrap_or(&typed).clone());
        self.recalled = (place < entries.len()).then_some((place, typed));
    }

    fn suspend(&mut self) -> Typed {
        self.give_terminal_back();
        tty::suspend();
        if self.take_terminal().is_ok() { Typed::Nothing } else { Typed::End }
    }

    /// On a short terminal, the first of the rows above give way.
    pub(super) fn draw(&self, size: Size, mut above: Vec<String>, footer: &str) {
        let columns = size.columns.saturating_sub(1);
        let most_rows = (size.rows / 3).clamp(1, MOST_ROWS);
        let faint = |text: &str| screen::styled(self.stream, &[Tone::Faint.name(&clipped(text, columns))]);
        let window = self.draft.window(columns.saturating_sub(2), most_rows);
        let lines = self.draft.text().lines().count();
        let rule = if window.is_whole {
            String::new()
        } else {
            format!("── {lines} line{} ", if lines == 1 { "" } else { "s" })
        };
        above.push(faint(&format!("{rule}{}", "─".repeat(columns.saturating_sub(rule.chars().count())))));
        let prompt = match self.used_for {
            Use::Message => Tone::Accent.name("> "),
            Use::Answer => Tone::Caution.name("? "),
            Use::Filter(_) => Tone::Accent.name("/ "),
        };
        let mut starts = std::iter::once(screen::styled(self.stream, &[prompt]));
        let mut rows: Vec<String> = window.rows.iter().map(|row| starts.next().unwrap_or("  ".into()) + row).collect();
        if let Use::Filter(picker) = &self.used_for {
            rows.extend(picker.rows(columns, most_rows));
        } else {
            rows.extend(
                self.suggestions.iter().take(most_rows).map(|value| faint(&format!("  {}", screen::joined(value)))),
            );
            let more = self.suggestions.len().saturating_sub(most_rows);
            rows.push(faint(&if more > 0 { format!("  and {more} more") } else { footer.to_owned() }));
        }
        rows.truncate(size.rows.max(window.cursor_row + 1));
        above.drain(..(above.len() + rows.len() + 1).saturating_sub(size.rows).min(above.len()));
        let (cursor_row, cursor_column) = (above.len() + window.cursor_row, (window.cursor_column + 2).min(columns));
        above.append(&mut rows);
        screen::with_dock(|dock| dock.draw(Frame { rows: above, cursor_row, cursor_column, size }));
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.give_terminal_back();
    }
}
