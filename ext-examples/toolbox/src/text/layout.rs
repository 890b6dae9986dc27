//! Lays text out in lines.

use crate::ports::unix_lines;

/// A no-break space is part of its word.
const GAPS: [char; 2] = [' ', '\t'];

/// Breaks each line between words. A word that is longer than the width stays whole.
pub fn wrap(text: &str, width: usize) -> String {
    let mut wrapped = String::new();
    for (index, line) in unix_lines(text).split('\n').enumerate() {
        if index > 0 {
            wrapped.push('\n');
        }
        let mut used = 0;
        let mut rest = line.trim_end_matches(GAPS);
        while !rest.is_empty() {
            let (mut gap, after) = rest.split_at(rest.len() - rest.trim_start_matches(GAPS).len());
            let (word, after) = after.split_at(after.find(GAPS).unwrap_or(after.len()));
            if used > 0 && used + gap.len() + word.chars().count() > width {
                wrapped.push('\n');
                used = 0;
                gap = "";
            }
            wrapped.extend([gap, word]);
            used += gap.len() + word.chars().count();
            rest = after;
        }
    }
    wrapped
}

/// Removes the indentation that all lines share. Blank lines don't count, and are emptied.
pub fn dedent(text: &str) -> String {
    let lines = || text.split_inclusive(['\n', '\r']);
    let is_blank = |line: &str| line.trim_start_matches(GAPS).trim_end_matches(['\n', '\r']).is_empty();
    let margins =
        lines().filter(|line| !is_blank(line)).map(|line| &line[..line.len() - line.trim_start_matches(GAPS).len()]);
    let shared = margins.reduce(|a, b| &a[..a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()]);
    let width = shared.map_or(0, str::len);
    lines().map(|line| if is_blank(line) { line.trim_start_matches(GAPS) } else { &line[width..] }).collect()
}
