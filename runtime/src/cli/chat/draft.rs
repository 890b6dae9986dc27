//! The text that is being typed. Reedline edits it, with its own keys; the dock draws it.

use crossterm::event::Event;
use reedline::{EditCommand, EditMode, Emacs, Reedline, ReedlineEvent, ReedlineRawEvent};

use super::layout::{Rows, visible};

/// What a key asks for, if it isn't an edit.
pub(super) enum Intent {
    Edited,
    Enter,
    Escape,
    Interrupt,
    End,
    /// On the first line, or on the last.
    Up,
    Down,
    Search,
    ClearScreen,
}

pub(super) struct Draft {
    engine: Reedline,
    keys: Emacs,
}

/// The part of a draft around its cursor.
pub(super) struct Window {
    pub(super) rows: Vec<String>,
    pub(super) cursor_row: usize,
    pub(super) cursor_column: usize,
    pub(super) is_whole: bool,
}

impl Draft {
    pub(super) fn new() -> Self {
        Self { engine: Reedline::create(), keys: Emacs::default() }
    }

    pub(super) fn text(&self) -> &str {
        self.engine.current_buffer_contents()
    }

    pub(super) fn before_cursor(&self) -> &str {
        &self.text()[..self.engine.current_insertion_point()]
    }

    fn after_cursor(&self) -> &str {
        &self.text()[self.engine.current_insertion_point()..]
    }

    /// Gives the text that was there.
    pub(super) fn replace(&mut self, text: String) -> String {
        let old = self.text().to_owned();
        self.engine.run_edit_commands(&[EditCommand::Clear, EditCommand::InsertString(text)]);
        old
    }

    /// Replaces what stands between a place and the cursor.
    pub(super) fn replace_from(&mut self, start: usize, text: &str) {
        let before = format!("{}{text}", &self.before_cursor()[..start]);
        let position = before.len();
        self.replace(before + self.after_cursor());
        self.engine.run_edit_commands(&[EditCommand::MoveToPosition { position, select: false }]);
    }

    pub(super) fn take_key(&mut self, event: Event) -> Intent {
        if let Event::Paste(text) = event {
            return self.edit(&[EditCommand::InsertString(text.replace("\r\n", "\n").replace('\r', "\n"))]);
        }
        let Ok(event) = ReedlineRawEvent::try_from(event) else { return Intent::Edited };
        let meant = self.keys.parse_event(event);
        self.obey(meant)
    }

    fn obey(&mut self, meant: ReedlineEvent) -> Intent {
        let select = false;
        match meant {
            // Those before the last are for menus and hints, of which there are none.
            ReedlineEvent::UntilFound(mut choices) => choices.pop().map_or(Intent::Edited, |last| self.obey(last)),
            ReedlineEvent::Edit(commands) => self.edit(&commands),
            ReedlineEvent::Left => self.edit(&[EditCommand::MoveLeft { select }]),
            ReedlineEvent::Right => self.edit(&[EditCommand::MoveRight { select }]),
            ReedlineEvent::ToStart => self.edit(&[EditCommand::MoveToStart { select }]),
            ReedlineEvent::ToEnd => self.edit(&[EditCommand::MoveToEnd { select }]),
            ReedlineEvent::Up if self.before_cursor().contains('\n') => {
                self.edit(&[EditCommand::MoveLineUp { select }])
            }
            ReedlineEvent::Down if self.after_cursor().contains('\n') => {
                self.edit(&[EditCommand::MoveLineDown { select }])
            }
            ReedlineEvent::CtrlD if !self.text().is_empty() => self.edit(&[EditCommand::Delete]),
            ReedlineEvent::Up => Intent::Up,
            ReedlineEvent::Down => Intent::Down,
            ReedlineEvent::Enter => Intent::Enter,
            ReedlineEvent::Esc => Intent::Escape,
            ReedlineEvent::CtrlC => Intent::Interrupt,
            ReedlineEvent::CtrlD => Intent::End,
            ReedlineEvent::SearchHistory => Intent::Search,
            ReedlineEvent::ClearScreen => Intent::ClearScreen,
            _ => Intent::Edited,
        }
    }

    fn edit(&mut self, commands: &[EditCommand]) -> Intent {
        self.engine.run_edit_commands(commands);
        Intent::Edited
    }

    /// It looks at no more text than can be shown, however long the draft is.
    pub(super) fn window(&self, columns: usize, most_rows: usize) -> Window {
        let (before, after, reach) = (self.before_cursor(), self.after_cursor(), (columns + 1) * most_rows * 4);
        let start = before.ceil_char_boundary(before.len().saturating_sub(reach));
        let end = after.floor_char_boundary(reach);
        let mut laid_out = Rows::new(columns);
        laid_out.add(&visible(&before[start..]));
        let (cursor_row, cursor_column) = (laid_out.rows.len() - 1, laid_out.column);
        laid_out.add(&visible(&after[..end]));
        let all = laid_out.rows;
        let first = cursor_row.saturating_sub(most_rows / 2).min(all.len().saturating_sub(most_rows));
        let is_whole = start == 0 && end == after.len() && all.len() <= most_rows;
        let rows = all.into_iter().skip(first).take(most_rows).collect();
        Window { rows, cursor_row: cursor_row - first, cursor_column, is_whole }
    }
}
