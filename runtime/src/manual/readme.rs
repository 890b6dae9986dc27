//! A manual's README: its headings, and the stretches between markers that belong to the code.

use std::ops::Range;

const SECTIONS: [&str; 7] = ["USAGE", "CONFIG", "SECRETS", "STORAGE", "SECURITY", "ADMIN", "SERVICE API"];
/// Each table's name in its markers, and the section that it usually stands in.
const TABLES: [(&str, &str); 4] =
    [("tools", "USAGE"), ("config", "CONFIG"), ("secrets", "SECRETS"), ("admin", "ADMIN")];

pub(crate) struct Readme<'a> {
    text: &'a str,
    /// Fenced code is left out: it may show a heading or a marker.
    lines: Vec<Line<'a>>,
}

struct Line<'a> {
    trimmed: &'a str,
    bytes: Range<usize>,
}

/// A line such as `<!-- helve:tools -->` or `<!-- /helve:tools -->`.
struct Marker<'a> {
    table: &'a str,
    opens: bool,
    bytes: Range<usize>,
}

impl<'a> Readme<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut lines = Vec::new();
        let mut fence: Option<&str> = None;
        let mut end = 0;
        for whole in text.split_inclusive('\n') {
            end += whole.len();
            let line = whole.trim_start_matches('\u{feff}').trim();
            match (fence, fence_of(line)) {
                (None, None) => lines.push(Line { trimmed: line, bytes: end - whole.len()..end }),
                (None, opening) => fence = opening,
                (Some(opening), Some(closing)) if closing == line && closing.starts_with(opening) => fence = None,
                (Some(_), _) => {}
            }
        }
        Self { text, lines }
    }

    /// The missing sections and faulty markers, which only the author can mend.
    pub(crate) fn gaps(&self) -> Vec<String> {
        let missing = SECTIONS.iter().filter(|section| !self.has_section(section));
        let sections = missing.map(|section| format!("the section {section} is missing; add `## {section}`"));
        let markers = TABLES.iter().filter(|(table, _)| self.span(table).is_none()).map(|(table, section)| {
            format!(
                "the {table} table needs the line `<!-- helve:{table} -->` and then `<!-- /helve:{table} -->`, \
                 once each, under {section}"
            )
        });
        sections.chain(markers).map(|gap| format!("manual/README.md: {gap}")).collect()
    }

    /// Whether a table is there, and says something other than this.
    pub(crate) fn differs(&self, table: &str, expected: &str) -> bool {
        self.span(table).is_some_and(|span| !filled_lines(&self.text[span]).eq(filled_lines(expected)))
    }

    /// Whether a table is there, and lacks some of these rows.
    #[cfg(feature = "cli")]
    pub(crate) fn lacks_rows(&self, table: &str, expected: &str) -> bool {
        self.span(table).is_some_and(|span| {
            let present: Vec<&str> = filled_lines(&self.text[span]).collect();
            filled_lines(expected).any(|row| !present.contains(&row))
        })
    }

    /// The whole text with one table replaced, and every other byte as it was.
    pub(crate) fn with_table(&self, table: &str, content: &str) -> String {
        let mut text = self.text.to_owned();
        if let Some(span) = self.span(table) {
            let ending = if self.text[..span.start].ends_with("\r\n") { "\r\n" } else { "\n" };
            text.replace_range(span, &content.lines().flat_map(|line| [line, ending]).collect::<String>());
        }
        text
    }

    fn has_section(&self, section: &str) -> bool {
        let is_underline = |line: &str| !line.is_empty() && line.chars().all(|mark| matches!(mark, '=' | '-'));
        self.lines.iter().enumerate().any(|(index, Line { trimmed: line, .. })| {
            let is_heading =
                line.starts_with('#') || self.lines.get(index + 1).is_some_and(|next| is_underline(next.trimmed));
            is_heading && line.trim_matches('#').trim().eq_ignore_ascii_case(section)
        })
    }

    /// What lies between a table's markers, unless one is missing, doubled, or has another marker as its neighbour.
    fn span(&self, table: &str) -> Option<Range<usize>> {
        let markers: Vec<Marker<'_>> = self.lines.iter().filter_map(marker_of).collect();
        let count = markers.iter().filter(|marker| marker.table == table).count();
        let (opening, closing) = markers
            .iter()
            .zip(markers.iter().skip(1))
            .find(|(first, next)| first.table == table && next.table == table)?;
        (count == 2 && opening.opens && !closing.opens).then_some(opening.bytes.end..closing.bytes.start)
    }
}

fn marker_of<'a>(line: &Line<'a>) -> Option<Marker<'a>> {
    let comment = line.trimmed.strip_prefix("<!--")?.strip_suffix("-->")?.trim();
    let table = comment.trim_start_matches('/').strip_prefix("helve:")?;
    Some(Marker { table, opens: !comment.starts_with('/'), bytes: line.bytes.clone() })
}

fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !(mark == '`' && rest.contains('`'))).then_some(fence)
}

fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}
