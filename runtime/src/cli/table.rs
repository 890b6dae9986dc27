//! Rows in aligned columns.

use unicode_width::UnicodeWidthStr;

use super::screen::{Stream, Tone, joined, line, one_line};
use super::tty;

/// Prints rows in aligned columns. The last is text, which a terminal gets wrapped to fit, and the others are names.
pub(super) fn print<const N: usize>(rows: &[[String; N]]) {
    let rows: Vec<[String; N]> = rows
        .iter()
        .map(|row| {
            std::array::from_fn(|column| if column == N - 1 { one_line(&row[column]) } else { joined(&row[column]) })
        })
        .collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    for row in &rows {
        let pad = |column: usize| match widths[column].min(64) {
            0 => String::new(),
            width => format!("{}{}  ", row[column], " ".repeat(width.saturating_sub(row[column].width()))),
        };
        let (first, middle) = (pad(0), (1..N - 1).map(pad).collect::<String>());
        let last = wrapped(&row[N - 1], first.width() + middle.width());
        let middle = if last.is_empty() { middle.trim_end() } else { &middle };
        let first = if last.is_empty() && middle.is_empty() { first.trim_end() } else { &first };
        line(Stream::Out, &[Tone::Strong.name(first), Tone::Faint.name(middle), Tone::Plain.name(&last)]);
    }
}

fn wrapped(text: &str, indent: usize) -> String {
    let Some(room) = tty::columns().and_then(|columns| columns.checked_sub(indent)).filter(|room| *room >= 24) else {
        return text.to_owned();
    };
    let (mut lines, mut used) = (String::new(), 0);
    for word in text.split(' ') {
        let length = word.width();
        if used > 0 && used + 1 + length > room {
            lines += &format!("\n{:indent$}", "");
            used = 0;
        } else if used > 0 {
            lines.push(' ');
            used += 1;
        }
        lines += word;
        used += length;
    }
    lines
}
