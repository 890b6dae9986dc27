//! `SKILL.md`: YAML front matter, then the guidance.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use helve::catalog::Skill;
use serde::Deserialize;
use serde_json::Value;

use super::inside;
use helve_core::Limits;
use helve_core::disk::read_text;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Front {
    name: Option<String>,
    description: Option<String>,
    allowed_tools: Value,
    metadata: Value,
}

/// The skills in the folders of a folder, by name, and why any were skipped.
pub(crate) fn skills_in(folder: &Path, limits: &Limits) -> (Vec<Skill>, Vec<String>) {
    discover(folder, None, limits)
}

/// With a `root`, no link may lead out of it.
pub(super) fn discover(folder: &Path, root: Option<&Path>, limits: &Limits) -> (Vec<Skill>, Vec<String>) {
    let confined = |path: &Path| root.map_or(Ok(()), |root| inside(root, path).map(drop));
    let entries = match confined(folder).map(|()| fs::read_dir(folder)) {
        Ok(Ok(entries)) => entries,
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => return Default::default(),
        Ok(Err(error)) => return (Vec::new(), vec![format!("skills are skipped: {}: {error}", folder.display())]),
        Err(why) => return (Vec::new(), vec![format!("skills are skipped: {why}")]),
    };
    let mut folders: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    folders.sort();
    let (mut skills, mut skipped) = (Vec::<Skill>::new(), Vec::new());
    for folder in folders {
        let (file, name) = (folder.join("SKILL.md"), folder.file_name().unwrap_or_default().to_string_lossy());
        if name.starts_with('.') || file.symlink_metadata().is_err() {
            continue;
        }
        let read = || {
            let text = read_text(&file, limits.settings_bytes).map_err(|error| error.to_string())?;
            match parse(&text, Some(&name))? {
                skill if skills.iter().any(|other| other.name() == skill.name()) => {
                    Err(format!("another skill here is named `{}` too", skill.name()))
                }
                skill => Ok(skill.with_folder(&folder)),
            }
        };
        let named = |why| format!("{}: {why}", file.display());
        match confined(&folder).and_then(|()| confined(&file)).and_then(|()| read().map_err(named)) {
            Ok(skill) => skills.push(skill),
            Err(why) => skipped.push(format!("the skill `{name}` is skipped: {why}")),
        }
    }
    (skills, skipped)
}

pub(crate) fn parse_skill(text: &str) -> Result<Skill, String> {
    parse(text, None)
}

/// A skill that doesn't give its name has its folder's.
pub(super) fn parse(text: &str, folder: Option<&str>) -> Result<Skill, String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (yaml, body) = split(&text)?;
    let front = front_matter(&yaml)?;
    let name = front.name.as_deref().or(folder).ok_or("the front matter needs a `name`")?.trim();
    if !(1..=64).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err("`name`: expected 1 to 64 letters, digits and hyphens".into());
    }
    let description = front.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let description = description.ok_or("the front matter needs a `description` that says when to use the skill")?;
    let auto_invoke = &front.metadata["auto-invoke"];
    Ok(Skill::new(name, description, body.trim_start_matches('\n').trim_end())
        .with_allowed_tools(tool_names(&front.allowed_tools)?)
        .with_auto_invoke(*auto_invoke == true || *auto_invoke == "true"))
}

/// The front matter, padded so that its lines keep their numbers, and the body.
fn split(text: &str) -> Result<(String, &str), String> {
    let (mut yaml, mut taken, mut is_open) = (String::new(), 0, false);
    for line in text.split_inclusive('\n') {
        taken += line.len();
        match (line.trim_end(), is_open) {
            ("---", true) => return Ok((yaml, &text[taken..])),
            (_, true) => yaml += line,
            (start @ ("---" | ""), false) => {
                is_open = start == "---";
                yaml.push('\n');
            }
            (_, false) => break,
        }
    }
    let mend = if is_open { "end the front matter with" } else { "start with front matter, after" };
    Err(format!("it must {mend} a line of `---`"))
}

fn front_matter(yaml: &str) -> Result<Front, String> {
    if yaml.trim().is_empty() {
        return Ok(Front::default());
    }
    let read = |yaml: &str| serde_saphyr::from_str::<Front>(yaml).map_err(|error| error.without_snippet().to_string());
    // Text pasted from a web page has no-break spaces, which YAML doesn't count as spaces.
    read(yaml).or_else(|error| {
        read(&with_prose_quoted(&yaml.replace('\u{a0}', " ")))
            .map_err(|_| format!("the front matter is not valid: {error}"))
    })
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
        Some('[' | '{') => !matches!(key, "allowed-tools" | "metadata"),
        Some(_) => true,
    }
}

/// Names are parted by spaces or commas, but not inside brackets: `Bash(git status:*) Read`.
fn tool_names(value: &Value) -> Result<Vec<String>, String> {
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
        _ => Err("`allowed-tools`: expected the names of tools, parted by spaces or in a list".into()),
    }
}
