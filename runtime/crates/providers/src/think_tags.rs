//! Parts `<think>…</think>` from the start of a reply, where open models put it unless their server does that.

use crate::shown::Shown;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub(crate) struct ThinkTags {
    stage: Stage,
    /// What can't be told yet, as it could be the start of a tag.
    held: String,
    pub(crate) thinking: String,
    pub(crate) text: String,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Start,
    Thinking,
    /// The blank lines after the thinking.
    Gap,
    Answer,
}

impl ThinkTags {
    pub(crate) fn push(&mut self, piece: &str, shown: &mut Shown<'_>) {
        self.held.push_str(piece);
        if self.stage == Stage::Start && !piece.trim().is_empty() {
            let start = self.held.trim_start();
            if let Some(rest) = start.strip_prefix(OPEN) {
                self.held = rest.to_owned();
                self.stage = Stage::Thinking;
            } else if !OPEN.starts_with(start) {
                self.stage = Stage::Answer;
            }
        }
        if self.stage == Stage::Thinking {
            if let Some(end) = self.held.find(CLOSE) {
                self.think(end, shown);
                self.held.drain(..CLOSE.len());
                self.stage = Stage::Gap;
            } else {
                let undecided = (1..CLOSE.len()).rev().find(|length| self.held.ends_with(&CLOSE[..*length]));
                self.think(self.held.len() - undecided.unwrap_or(0), shown);
            }
        }
        if self.stage == Stage::Gap {
            self.held = self.held.trim_start().to_owned();
            if !self.held.is_empty() {
                self.stage = Stage::Answer;
            }
        }
        if self.stage == Stage::Answer {
            self.answer(shown);
        }
    }

    pub(crate) fn finish(&mut self, shown: &mut Shown<'_>) {
        match self.stage {
            Stage::Thinking => self.think(self.held.len(), shown),
            _ => self.answer(shown),
        }
    }

    fn think(&mut self, end: usize, shown: &mut Shown<'_>) {
        shown.thinking(&self.held[..end]);
        self.thinking.extend(self.held.drain(..end));
    }

    fn answer(&mut self, shown: &mut Shown<'_>) {
        shown.text(&self.held);
        self.text.push_str(&self.held);
        self.held.clear();
    }
}
