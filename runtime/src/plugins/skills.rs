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
use super::front_matter::{self, Page, tool_names, usable_name};
use super::plugin::Found;

const FILE: &str = "SKILL.md";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Front {
    name: Option<String>,
    description: Option<String>,
    allowed_tools: Value,
    disable_model_invocation: Value,
    metadata: Value,
}

/// What becomes of a skill that breaks its format in a way that leaves no doubt of its meaning.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lapses {
    Warn,
    /// As Agent Plugins 1.0 demands.
    Skip,
}

/// How to read the skills of one source.
pub(super) struct Reader<'a> {
    /// A folder out of which no link may lead.
    pub(super) root: Option<&'a Path>,
    pub(super) lapses: Lapses,
    pub(super) limits: &'a Limits,
}

/// A skill, and what its author should mend.
struct Read {
    skill: Skill,
    lapses: Vec<SkillError>,
    has_cut_description: bool,
}

/// The skills in the folders of a folder, by name, and why any were skipped.
pub(crate) fn skills_in(folder: &Path, limits: &Limits) -> Found<Skill> {
    let mut found = Found::nothing();
    Reader { root: None, lapses: Lapses::Warn, limits }.add_all(folder, &mut found);
    found
}

impl Reader<'_> {
    pub(super) fn add_all(&self, parent: &Path, found: &mut Found<Skill>) {
        match self.entries_of(parent) {
            Ok(folders) => {
                for folder in folders {
                    self.add(&folder, found);
                }
            }
            Err(reason) => found.notes.push(Note::SkippedSkills(reason)),
        }
    }

    /// Says whether the folder is a skill's.
    pub(super) fn add(&self, folder: &Path, found: &mut Found<Skill>) -> bool {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let Some(file) = file_in(folder).filter(|_| !name.starts_with('.')) else { return false };
        if found.items.iter().any(|skill| skill.folder().is_some_and(|own| own == folder)) {
            return true;
        }
        let read = match self.confine(folder).and_then(|()| self.confine(&file)) {
            Ok(()) => {
                self.read(&file, &name, &found.items).map_err(|source| EntryError::Skill { file: file.clone(), source })
            }
            Err(error) => Err(error.into()),
        };
        match read {
            Ok(Read { skill, lapses, has_cut_description }) => {
                let cut = has_cut_description.then_some(SkillError::CutDescription);
                let note = |lapse| Note::Lapse { name: skill.name().into(), file: file.clone(), lapse };
                found.notes.extend(lapses.into_iter().chain(cut).map(note));
                found.items.push(skill.with_folder(folder));
            }
            Err(reason) => found.notes.push(Note::SkippedSkill { name, reason }),
        }
        true
    }

    fn entries_of(&self, folder: &Path) -> Result<Vec<PathBuf>, PathError> {
        self.confine(folder)?;
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed.map_err(PathError::at(folder))?,
        };
        let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        folders.sort();
        Ok(folders)
    }

    fn confine(&self, path: &Path) -> Result<(), PathError> {
        self.root.map_or(Ok(()), |root| inside(root, path).map(drop))
    }

    fn read(&self, file: &Path, folder: &str, neighbours: &[Skill]) -> Result<Read, SkillError> {
        let mut read = read(&read_text(file, self.limits.settings_bytes)?, Some(folder))?;
        read.lapses.extend((!file.ends_with(FILE)).then_some(SkillError::FileName));
        if self.lapses == Lapses::Skip && !read.lapses.is_empty() {
            return Err(read.lapses.remove(0));
        }
        if neighbours.iter().any(|other| other.name() == read.skill.name()) {
            return Err(SkillError::NameTaken(read.skill.name().into()));
        }
        Ok(read)
    }
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    [FILE, "skill.md", "Skill.md", "SKILL.MD"]
        .iter()
        .map(|name| folder.join(name))
        .find(|file| file.symlink_metadata().is_ok())
}

pub(crate) fn parse_skill(text: &str) -> Result<Skill, SkillError> {
    parse(text, None)
}

/// For a text whose reader has nobody to warn.
pub(super) fn parse(text: &str, folder: Option<&str>) -> Result<Skill, SkillError> {
    let Read { skill, lapses, .. } = read(text, folder)?;
    lapses.into_iter().next().map_or(Ok(skill), Err)
}

/// A skill that doesn't give its name has its folder's.
fn read(text: &str, folder: Option<&str>) -> Result<Read, SkillError> {
    let Page { front, body, has_loose_description, has_cut_description } = front_matter::read::<Front>(text)?;
    let written = front.name.as_deref().or(folder).ok_or(SkillError::NoName)?.trim();
    let name = usable_name(written).ok_or(SkillError::Name)?;
    let description = front.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let lapses = [(name != written, SkillError::Name), (has_loose_description, SkillError::LooseDescription)];
    let is_set = |flag: &Value| *flag == true || *flag == "true";
    let skill = Skill::new(name, description.ok_or(SkillError::NoDescription)?, body)
        .with_allowed_tools(tool_names(&front.allowed_tools)?)
        .with_auto_invoke(is_set(&front.metadata["auto-invoke"]))
        .with_for_model(!is_set(&front.disable_model_invocation));
    Ok(Read {
        skill,
        lapses: lapses.into_iter().filter_map(|(applies, lapse)| applies.then_some(lapse)).collect(),
        has_cut_description,
    })
}
