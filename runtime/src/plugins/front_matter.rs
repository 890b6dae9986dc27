//! The YAML at the top of a Markdown file, as people really write it.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::SkillError;

/// A Markdown file that starts with YAML.
pub(super) struct Page<F> {
    pub(super) front: F,
    pub(super) body: String,
    /// It could be read only by taking the lines below `description:` for prose.
    pub(super) has_loose_description: bool,
    /// What follows ` # ` in its description was taken for a comment.
    pub(super) has_cut_description: bool,
}

pub(super) fn read<F: DeserializeOwned + Default>(text: &str) -> Result<Page<F>, SkillError> {
    let text = with_plain_lines(text);
    let Parts { yaml, body } = split(&text)?;
    let description = yaml.lines().find_map(|line| line.strip_prefix("description:")).unwrap_or_default().trim();
    let is_plain = !description.starts_with(['"', '\'', '|', '>', '#']);
    // `#12` and `#general` are prose to whoever typed them.
    let has_hash =
        is_plain && description.split(" #").skip(1).any(|rest| rest.starts_with(|c: char| !c.is_whitespace()));
    // Text pasted from a web page has no-break spaces, which YAML doesn't count as spaces.
    let quoted = |yaml: &str| with_prose_quoted(&yaml.replace('\u{a0}', " "));
    let page = |front| Page { front, body: tidy(body), has_loose_description: false, has_cut_description: false };
    let error = match serde_saphyr::from_str::<F>(&yaml) {
        _ if yaml.trim().is_empty() => return Ok(page(F::default())),
        Ok(front) if starts_below(&yaml) => {
            let front = serde_saphyr::from_str(&with_description_quoted(&yaml)).unwrap_or(front);
            return Ok(Page { has_loose_description: true, ..page(front) });
        }
        Ok(front) if has_hash => {
            return Ok(page(serde_saphyr::from_str(&with_description_quoted(&yaml)).unwrap_or(front)));
        }
        Ok(front) => return Ok(Page { has_cut_description: is_plain && description.contains(" # "), ..page(front) }),
        Err(error) => error,
    };
    if let Ok(front) = serde_saphyr::from_str(&quoted(&yaml)) {
        return Ok(page(front));
    }
    let front = serde_saphyr::from_str(&quoted(&with_description_quoted(&yaml)));
    let front = front.map_err(|_| SkillError::NotYaml(error.without_snippet().to_string()))?;
    Ok(Page { has_loose_description: true, ..page(front) })
}

/// As [`read`], for a file that needs no front matter.
pub(super) fn read_optional<F: DeserializeOwned + Default>(text: &str) -> Result<Page<F>, SkillError> {
    match read(text) {
        Err(SkillError::NoFrontMatter) => {
            let body = tidy(&with_plain_lines(text));
            Ok(Page { front: F::default(), body, has_loose_description: false, has_cut_description: false })
        }
        read => read,
    }
}

struct Parts<'a> {
    /// The front matter, padded so that its lines keep their numbers.
    yaml: String,
    body: &'a str,
}

fn split(text: &str) -> Result<Parts<'_>, SkillError> {
    let mut lines = text.split_inclusive('\n');
    let (mut yaml, mut taken) = (String::new(), 0);
    loop {
        let line = lines.next().ok_or(SkillError::NoFrontMatter)?;
        taken += line.len();
        yaml.push('\n');
        match line.trim_end() {
            "---" => break,
            "" => {}
            _ => return Err(SkillError::NoFrontMatter),
        }
    }
    for line in lines {
        taken += line.len();
        if line.trim_end() == "---" {
            return Ok(Parts { yaml, body: &text[taken..] });
        }
        yaml += line;
    }
    Err(SkillError::UnclosedFrontMatter)
}

fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn tidy(body: &str) -> String {
    body.trim_start_matches('\n').trim_end().to_owned()
}

/// Whether the description is on the next line and not indented, where YAML takes it for another key.
fn starts_below(yaml: &str) -> bool {
    let next = yaml.lines().skip_while(|line| line.trim_end() != "description:").nth(1);
    next.is_some_and(|line| line.starts_with(char::is_alphanumeric) && !is_key(line))
}

fn is_key(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, _)| key.bytes().all(|it| matches!(it, b'a'..=b'z' | b'-' | b'_')))
}

/// Takes all from `description:` to the next key for prose.
fn with_description_quoted(yaml: &str) -> String {
    let (mut lines, mut quoted) = (yaml.lines().peekable(), String::new());
    while let Some(line) = lines.next() {
        match line.strip_prefix("description:") {
            Some(first) => {
                let rest = std::iter::from_fn(|| lines.next_if(|next| !is_key(next) && !next.starts_with('#')));
                let prose: Vec<&str> =
                    std::iter::once(first).chain(rest).map(str::trim).filter(|it| !it.is_empty()).collect();
                quoted += &format!("description: {}\n", Value::from(prose.join(" ")));
            }
            None => quoted = quoted + line + "\n",
        }
    }
    quoted
}

/// People write prose after `description:` that YAML would read as more structure. This quotes it.
fn with_prose_quoted(yaml: &str) -> String {
    let mut lines = yaml.lines().peekable();
    let mut quoted = String::new();
    while let Some(line) = lines.next() {
        let entry = line.split_once(": ").map(|(key, value)| (key, value.trim()));
        match entry.filter(|(key, value)| !key.starts_with([' ', '\t', '#', '-']) && is_prose(key, value)) {
            Some((key, value)) => {
                let mut prose = value.to_owned();
                while let Some(more) = lines.next_if(|next| next.starts_with([' ', '\t'])) {
                    prose = prose + " " + more.trim();
                }
                quoted += &format!("{key}: {}\n", Value::from(prose));
            }
            None => quoted = quoted + line + "\n",
        }
    }
    quoted
}

fn is_prose(key: &str, value: &str) -> bool {
    match value.chars().next() {
        None | Some('|' | '>' | '#') => false,
        Some(quote @ ('"' | '\'')) => value[1..].contains(quote) && !value.ends_with(quote),
        Some('[' | '{') => !matches!(key, "allowed-tools" | "tools" | "metadata"),
        Some(_) => true,
    }
}

/// Names are parted by spaces or commas, but not inside brackets: `Bash(git status:*) Read`.
pub(super) fn tool_names(value: &Value) -> Result<Vec<String>, SkillError> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => Ok(items.iter().map(tool_names).collect::<Result<Vec<_>, _>>()?.concat()),
        Value::String(text) => {
            let mut depth = 0;
            let parts = text.split(|c: char| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth <= 0 && (c == ',' || c.is_whitespace())
            });
            Ok(parts.filter(|name| !name.is_empty()).map(String::from).collect())
        }
        _ => Err(SkillError::AllowedTools),
    }
}

/// A name as it is, or a title such as `Tidy Logs` as `tidy-logs`. What looks like a path is neither.
pub(super) fn usable_name(written: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let words = written.split(|c| !is_plain(c)).filter(|word| !word.is_empty());
    let name = if written.chars().all(is_plain) {
        written.to_owned()
    } else {
        words.collect::<Vec<_>>().join("-").to_lowercase()
    };
    ((1..=64).contains(&name.chars().count()) && !written.contains("../")).then_some(name)
}
