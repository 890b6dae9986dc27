//! A diff as lines.

use std::time::Duration;

use helve::Diff;
use similar::{ChangeTag, DiffOp, TextDiff};

use crate::text::printable;

/// After this the rest is shown as replaced, which is true too, only longer.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineKind {
    /// Names the file, or the place in it.
    Heading,
    Same,
    Removed,
    Added,
}

/// One line of the unified form, with its sign. It is printable, and has no line end.
pub struct DiffLine {
    pub kind: LineKind,
    pub text: String,
}

pub fn lines(diff: &Diff) -> Vec<DiffLine> {
    let heading = |text: String| DiffLine { kind: LineKind::Heading, text };
    let path = printable(&diff.path().to_string_lossy()).replace('\n', "\\n");
    let before = if diff.old_text().is_some() { &path } else { "/dev/null" };
    let mut lines = vec![heading(format!("--- {before}")), heading(format!("+++ {path}"))];
    let compared =
        TextDiff::configure().timeout(PATIENCE).diff_lines(diff.old_text().unwrap_or_default(), diff.new_text());
    for hunk in compared.grouped_ops(3) {
        let (old, new) = (place(&hunk, DiffOp::old_range, diff), place(&hunk, DiffOp::new_range, diff));
        lines.push(heading(format!("@@ -{old} +{new} @@")));
        for change in hunk.iter().flat_map(|operation| compared.iter_changes(operation)) {
            let (kind, sign) = match change.tag() {
                ChangeTag::Equal => (LineKind::Same, ' '),
                ChangeTag::Delete => (LineKind::Removed, '-'),
                ChangeTag::Insert => (LineKind::Added, '+'),
            };
            let text = printable(change.value());
            lines.push(DiffLine { kind, text: format!("{sign}{}", text.trim_end_matches('\n')) });
            if change.missing_newline() {
                lines.push(heading("\\ No newline at end of file".to_owned()));
            }
        }
    }
    lines
}

/// A side with no lines is said to start at the line before.
fn place(hunk: &[DiffOp], side: fn(&DiffOp) -> std::ops::Range<usize>, diff: &Diff) -> String {
    let count: usize = hunk.iter().map(|operation| side(operation).len()).sum();
    let start = hunk.first().map_or(0, |first| side(first).start).saturating_add(diff.first_line());
    format!("{},{count}", start.saturating_sub(usize::from(count == 0)))
}

/// The unified form, for a face that has only text.
pub fn unified(diffs: &[Diff]) -> String {
    diffs.iter().flat_map(lines).map(|line| line.text + "\n").collect()
}
