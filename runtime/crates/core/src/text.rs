//! Names and text for people.

use std::borrow::Cow;

use serde_json::Value;

/// Up to three of the names that are close to a wrong one, closest first.
pub fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wrong = wrong.chars().take(128).collect::<String>().to_lowercase();
    let mut scored: Vec<(f64, &str)> = Vec::new();
    for name in names {
        let lower = name.to_lowercase();
        let contained = wrong.len().min(lower.len()) > 2 && (lower.contains(&wrong) || wrong.contains(&lower));
        let score = strsim::normalized_damerau_levenshtein(&wrong, &lower);
        if score >= 0.5 || contained {
            scored.push((score, name));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}

/// "there is no KIND `x`", with the nearest names or, where there are few, all of them.
pub fn unknown<'a>(kind: &str, wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    let start = format!("there is no {kind} `{}`", shortened(wrong, 100));
    match nearest(wrong, names.iter().copied()).as_slice() {
        [] if names.is_empty() || names.len() > 12 => start,
        [] => format!("{start}; the choices are `{}`", names.join("`, `")),
        close => format!("{start}; did you mean `{}`?", close.join("` or `")),
    }
}

/// Whether a name matches a pattern in which `*` stands for any text.
pub fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

pub fn matches_any(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| matches_pattern(pattern, name))
}

/// Text that a terminal shows rather than obeys. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
}

/// At most so many characters, ending in an ellipsis if any were cut.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Fills `{name}` and `{name.field}` from the arguments or the schema's defaults, as one printable line.
pub fn render_template(template: &str, args: &Value, schema: &Value) -> String {
    let line = fill_template(template, |path| {
        let given = path.split('.').fold(args, |value, key| &value[key]);
        match if given.is_null() { &schema["properties"][path]["default"] } else { given } {
            Value::Null => String::new(),
            Value::String(text) => shortened(text, 80).into(),
            other => shortened(&other.to_string(), 80).into(),
        }
    });
    printable(&line).replace(['\n', '\t'], " ")
}

/// Replaces each `{path}` by what the function gives for it, and doubled braces by single ones.
pub fn fill_template(template: &str, mut value_of: impl FnMut(&str) -> String) -> String {
    let mut line = String::new();
    let mut rest = template;
    while let Some(at) = rest.find(['{', '}']) {
        line += &rest[..at];
        let (brace, after) = rest[at..].split_at(1);
        rest = match after.split_once('}') {
            Some((path, after)) if brace == "{" && !path.starts_with('{') => {
                line += &value_of(path);
                after
            }
            _ => {
                line += brace;
                after.strip_prefix(brace).unwrap_or(after)
            }
        };
    }
    line + rest
}
