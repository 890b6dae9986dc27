//! A list to choose from with the arrows, which typing narrows.

use super::layout::clipped;
use crate::cli::screen::{self, Stream, Tone};

/// What can be chosen.
#[derive(Clone)]
pub(super) enum Choice {
    Session(String),
    /// One of the person's messages, by its place in the transcript.
    Message(usize),
    Text(String),
}

pub(super) struct Picker {
    title: &'static str,
    /// Each label is one printable line.
    options: Vec<(String, Choice)>,
    /// The places of the options that match what is typed.
    matching: Vec<usize>,
    /// A place in `matching`.
    selected: usize,
}

impl Picker {
    pub(super) fn new(title: &'static str, options: Vec<(String, Choice)>) -> Self {
        Self { title, matching: (0..options.len()).collect(), options, selected: 0 }
    }

    pub(super) fn narrow_to(&mut self, typed: &str) {
        let typed = typed.to_lowercase();
        let matches = |place: &usize| {
            let label = self.options[*place].0.to_lowercase();
            typed.split_whitespace().all(|word| label.contains(word))
        };
        let matching: Vec<usize> = (0..self.options.len()).filter(matches).collect();
        if matching != self.matching {
            (self.matching, self.selected) = (matching, 0);
        }
    }

    pub(super) fn step(&mut self, by: isize) {
        self.selected = self.selected.saturating_add_signed(by).min(self.matching.len().saturating_sub(1));
    }

    pub(super) fn chosen(&self) -> Option<Choice> {
        Some(self.options[*self.matching.get(self.selected)?].1.clone())
    }

    pub(super) fn rows(&self, columns: usize, most: usize) -> Vec<String> {
        let row = |tone: Tone, text: &str| screen::styled(Stream::Err, &[tone.name(&clipped(text, columns))]);
        let first = (self.selected + 1).saturating_sub(most);
        let mut rows = Vec::new();
        for (place, option) in self.matching.iter().enumerate().skip(first).take(most) {
            let (tone, mark) = if place == self.selected { (Tone::Accent, '›') } else { (Tone::Plain, ' ') };
            rows.push(row(tone, &format!("{mark} {}", self.options[*option].0)));
        }
        let (title, count) = (self.title, self.matching.len());
        rows.push(row(
            Tone::Faint,
            &format!("{title} ({count}). Arrows choose, typing narrows, Enter takes, Esc leaves."),
        ));
        rows
    }
}
