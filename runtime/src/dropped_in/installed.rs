//! `extensions.json`: where each installed extension came from.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use helve::Result;
use helve_core::Limits;
use helve_core::settings::Document;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::failure::check_version;
use super::names::{PARENT, check_name};

pub(super) const FILE: &str = "extensions.json";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Installed {
    version: u64,
    #[serde(default)]
    pub(crate) extensions: BTreeMap<String, Entry>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Entry {
    /// A git URL if there is a `commit`, and otherwise a folder that is used where it is.
    pub(crate) source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<String>,
    /// The branch, tag or commit that `update` follows, if not the default branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rev: Option<String>,
    /// Its folder within the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) path: Option<String>,
}

impl Installed {
    pub(crate) fn read(agent: &Path) -> Result<Self> {
        let Some(file) = Document::read(&agent.join(FILE), &Limits::default())? else {
            return Ok(Self { version: VERSION, extensions: BTreeMap::new() });
        };
        check_version(&file, VERSION)?;
        let installed: Self = file.decode()?.value;
        for (name, entry) in &installed.extensions {
            let place = || file.locate(&["extensions".into(), name.clone()]);
            check_name(name).and_then(|()| entry.check()).map_err(|why| format!("{}: {why}", place()))?;
        }
        Ok(installed)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn write(&self, agent: &Path) -> Result<()> {
        let (path, text) = (agent.join(FILE), serde_json::to_string_pretty(self)? + "\n");
        helve_core::disk::write_private(&path, text.as_bytes()).map_err(super::failure::at(&path))
    }
}

impl Entry {
    /// Both become parts of a path, and the checkout is deleted by that path.
    pub(crate) fn check(&self) -> Result<()> {
        if self.commit.as_ref().is_some_and(|id| id.len() < 40 || !id.bytes().all(|digit| digit.is_ascii_hexdigit())) {
            return Err("`commit`: expected a commit's whole id".into());
        }
        let mut parts = self.path.iter().flat_map(|path| Path::new(path).components());
        if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err("`path`: expected a folder within the source, with no `..`".into());
        }
        Ok(())
    }

    /// Each commit has a folder of its own, so that writing the record is all it takes to switch.
    pub(crate) fn checkout(&self, agent: &Path, name: &str) -> Option<PathBuf> {
        Some(checkouts(agent).join(format!("{name}-{}", &self.commit.as_ref()?[..12])))
    }

    pub(crate) fn folder(&self, agent: &Path, name: &str) -> PathBuf {
        let root = self.checkout(agent, name).unwrap_or_else(|| agent.join(&self.source));
        self.path.as_ref().map_or_else(|| root.clone(), |path| root.join(path))
    }
}

pub(crate) fn checkouts(agent: &Path) -> PathBuf {
    agent.join(PARENT).join(".checkouts")
}
