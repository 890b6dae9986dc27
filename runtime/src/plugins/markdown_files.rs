//! Folders in which each Markdown file is a template, or each a sub-agent.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve::__private::Shared;
use helve::catalog::SubAgent;
use helve_core::Limits;
use helve_core::disk::read_text;

use super::confined::inside;
use super::error::{EntryError, Note, SkillError};
use super::sub_agents;
use super::templates::{self, Written};

/// How deep below such a folder files are looked for.
const DEPTH: usize = 4;

/// The templates and sub-agents of the agent's folder, or of a plugin.
#[derive(Default)]
pub(crate) struct Plain {
    pub(super) templates: Vec<Written>,
    pub(super) sub_agents: Vec<SubAgent>,
    pub(crate) notes: Vec<Note>,
    /// A plugin's folder, out of which no link may lead.
    root: Option<PathBuf>,
    read: Vec<PathBuf>,
}

impl Plain {
    pub(crate) fn of_agent(folder: &Path, limits: &Limits) -> Self {
        Self::default().with_usual(folder, limits)
    }

    pub(super) fn of_plugin(root: &Path, limits: &Limits) -> Self {
        Self { root: Some(root.into()), ..Self::default() }.with_usual(root, limits)
    }

    fn with_usual(mut self, folder: &Path, limits: &Limits) -> Self {
        self.add_templates(&folder.join("prompts"), limits);
        self.add_sub_agents(&folder.join("agents"), limits);
        self
    }

    /// From a folder, or from one file.
    pub(super) fn add_templates(&mut self, path: &Path, limits: &Limits) {
        let found = self.read_each("template", path, limits, templates::read);
        self.templates.extend(found);
    }

    pub(super) fn add_sub_agents(&mut self, path: &Path, limits: &Limits) {
        let found = self.read_each("sub-agent", path, limits, sub_agents::read);
        self.sub_agents.extend(found);
    }

    fn read_each<T>(
        &mut self,
        kind: &'static str,
        path: &Path,
        limits: &Limits,
        parse: fn(&str, &str, &mut Vec<Note>) -> Result<T, SkillError>,
    ) -> Vec<T> {
        let mut found = Vec::new();
        for file in files_below(path) {
            if self.read.contains(&file) {
                continue;
            }
            self.read.push(file.clone());
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let confined = self.root.as_ref().map_or(Ok(()), |root| inside(root, &file).map(drop));
            let item = confined.map_err(EntryError::from).and_then(|()| {
                let text = read_text(&file, limits.settings_bytes).map(|text| with_root(&text, self.root.as_deref()));
                let item = text.map_err(SkillError::from).and_then(|text| parse(&text, &stem, &mut self.notes));
                item.map_err(|source| EntryError::Skill { file, source })
            });
            match item {
                Ok(item) => found.push(item),
                Err(reason) => self.notes.push(Note::SkippedFile { kind, reason }),
            }
        }
        found
    }

    /// `name_for` gives each its name, from its kind and its own.
    pub(crate) fn into_items(self, mut name_for: impl FnMut(&'static str, &str) -> String) -> Vec<Shared> {
        let mut items: Vec<Shared> = Vec::new();
        for template in self.templates {
            let name = name_for("template", &template.name);
            items.push(Arc::new(template.named(name)));
        }
        for agent in self.sub_agents {
            let name = name_for("sub-agent", agent.name());
            items.push(Arc::new(sub_agents::renamed(&agent, name)));
        }
        items
    }
}

/// Claude Code's plugins name their own files this way.
pub(super) fn with_root(text: &str, root: Option<&Path>) -> String {
    root.map_or_else(
        || text.to_owned(),
        |root| text.replace("${CLAUDE_PLUGIN_ROOT}", &helve_core::launching::plain_text(root)),
    )
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    if !path.exists() {
        return Vec::new();
    }
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false).hidden(true).max_depth(Some(DEPTH)).sort_by_file_path(Path::cmp);
    let is_wanted = |file: &PathBuf| {
        let is_aside = file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
        file.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("md")) && !is_aside && !file.is_dir()
    };
    walk.build().flatten().map(ignore::DirEntry::into_path).filter(is_wanted).collect()
}
