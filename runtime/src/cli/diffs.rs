//! Diffs, in colour.

use helve::Diff;
use helve_core::diffs::{self, DiffLine, LineKind};
use parking_lot::Mutex;

use super::screen::{self, Stream, Tone};

/// Of a change that has been made. One that is asked about is shown whole.
const MOST_LINES: usize = 60;

/// What the person was last asked about, and needn't see again when it is made.
static ASKED_ABOUT: Mutex<Vec<Diff>> = Mutex::new(Vec::new());

pub(super) fn print_asked(stream: Stream, changes: &[Diff]) {
    *ASKED_ABOUT.lock() = changes.to_vec();
    print(stream, changes, usize::MAX);
}

/// Only a terminal gets these, so that what a script reads stays the result.
pub(super) fn print_made(changes: &[Diff]) {
    if !changes.is_empty() && Stream::Err.is_terminal() && std::mem::take(&mut *ASKED_ABOUT.lock()) != changes {
        print(Stream::Err, changes, MOST_LINES);
    }
}

fn print(stream: Stream, changes: &[Diff], most: usize) {
    let lines: Vec<DiffLine> = changes.iter().flat_map(diffs::lines).collect();
    // The bar marks what a tool or a model wrote, so that it can't pass for words of ours.
    let row = |tone: Tone, text: &str| screen::styled(stream, &[Tone::Faint.name("│ "), tone.name(text)]);
    let mut rows: Vec<String> = lines.iter().take(most).map(|line| row(tone_of(line.kind), &line.text)).collect();
    if lines.len() > most {
        rows.push(row(Tone::Faint, &format!("… {} more lines", lines.len() - most)));
    }
    screen::rows(stream, &rows);
}

fn tone_of(kind: LineKind) -> Tone {
    match kind {
        LineKind::Heading => Tone::Faint,
        LineKind::Same => Tone::Plain,
        LineKind::Removed => Tone::Removed,
        LineKind::Added => Tone::Added,
    }
}
