//! `SKILL.md`: YAML front matter, then the guidance.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use helve::catalog::Skill;
use helve_core::Limits;
use helve_core::disk::read_text;
use serde::Deserialize;
use serde_json::Value;

use super::confined::{PathError, inside};
use super::error::{EntryError, Note, SkillError};
use super::plugin::Found;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Front {
    name: Option<String>,
    description: Option<String>,
    allowed_tools: Value,
    metadata: Value,
}

/// The skills in the folders of a folder, by name, and why any were skipped.
pub(crate) fn skills_in(folder: &Path, limits: &Limits) -> Found<Skill> {
    discover(folder, None, limits)
}

/// With a `root`, no link may lead out of it.
pub(super) fn discover(folder: &Path, root: Option<&Path>, limits: &Limits) -> Found<Skill> {
    let folders = match folders_in(folder, root) {
        Ok(folders) => folders,
        Err(reason) => return Found::only(Note::SkippedSkills(reason)),
    };
    let mut found = Found::nothing();
    for folder in folders {
        let (file, name) = (folder.join("SKILL.md"), folder.file_name().unwrap_or_default().to_string_lossy());
        if name.starts_with('.') || file.symlink_metadata().is_err() {
            continue;
        }
        let skill = match confine(&folder, root).and_then(|()| confine(&file, root)) {
            Ok(()) => read(&file, &name, &found.items, limits).map_err(|source| EntryError::Skill { file, source }),
            Err(error) => Err(error.into()),
        };
        match skill {
            Ok(skill) => found.items.push(skill.with_folder(&folder)),
            Err(reason) => found.notes.push(Note::SkippedSkill { name: name.into_owned(), reason }),
        }
    }
    found
}

fn folders_in(folder: &Path, root: Option<&Path>) -> Result<Vec<PathBuf>, PathError> {
    confine(folder, root)?;
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listed => listed.map_err(PathError::at(folder))?,
    };
    let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    folders.sort();
    Ok(folders)
}

fn confine(path: &Path, root: Option<&Path>) -> Result<(), PathError> {
    if let Some(root) = root {
        inside(root, path)?;
    }
    Ok(())
}

fn read(file: &Path, folder: &str, neighbours: &[Skill], limits: &Limits) -> Result<Skill, SkillError> {
    let skill = parse(&read_text(file, limits.settings_bytes)?, Some(folder))?;
    if neighbours.iter().any(|other| other.name() == skill.name()) {
        return Err(SkillError::NameTaken(skill.name().into()));
    }
    Ok(skill)
}

pub(crate) fn parse_skill(text: &str) -> Result<Skill, SkillError> {
    parse(text, None)
}

/// A skill that doesn't give its name has its folder's.
pub(super) fn parse(text: &str, folder: Option<&str>) -> Result<Skill, SkillError> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let Parts { yaml, body } = split(&text)?;
    let front = front_matter(&yaml)?;
    let name = front.name.as_deref().or(folder).ok_or(SkillError::NoName)?.trim();
    if !(1..=64).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(SkillError::Name);
    }
    let description = front.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let description = description.ok_or(SkillError::NoDescription)?;
    let auto_invoke = &front.metadata["auto-invoke"];
    Ok(Skill::new(name, description, body.trim_start_matches('\n').trim_end())
        .with_allowed_tools(tool_names(&front.allowed_tools)?)
        .with_auto_invoke(*auto_invoke == true || *auto_invoke == "true"))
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

fn front_matter(yaml: &str) -> Result<Front, SkillError> {
    if yaml.trim().is_empty() {
        return Ok(Front::default());
    }
    serde_saphyr::from_str::<Front>(yaml).or_else(|error| {
        // Text pasted from a web page has no-break spaces, which YAML doesn't count as spaces.
        let mended = serde_saphyr::from_str(&with_prose_quoted(&yaml.replace('\u{a0}', " ")));
        mended.map_err(|_| SkillError::NotYaml(error.without_snippet().to_string()))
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
fn tool_names(value: &Value) -> Result<Vec<String>, SkillError> {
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
