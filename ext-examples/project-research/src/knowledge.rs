//! The plugin on disk, and the record that tells our text from a person's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use helve::{Error, LockedFolder, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::topics::Topic;

const VERSION: u32 = 1;
const MAX_FINDINGS: usize = 32 * 1024;
const MANIFEST: &str = include_str!("plugin.json");

pub enum Freshness {
    Missing,
    /// The file isn't what we last wrote.
    Edited,
    /// The dependency files aren't what they were then.
    Stale,
    Fresh,
}

/// What became of a study's findings.
pub enum Update {
    Written,
    KeptAsEdited,
}

/// Two hashes, from when a skill was written.
#[derive(Deserialize, Serialize)]
struct Written {
    text: String,
    dependencies: String,
}

pub struct Knowledge {
    plugin: PathBuf,
    dependency_files: Vec<PathBuf>,
}

impl Knowledge {
    pub fn of(project: &Path, dependency_files: Vec<PathBuf>, shared: &Path) -> Self {
        // One agent folder may serve many projects.
        let plugin = shared.join(&hash(project.as_os_str().as_encoded_bytes())[..16]);
        Self { plugin, dependency_files }
    }

    pub fn plugin(&self) -> &Path {
        &self.plugin
    }

    pub fn exists(&self) -> bool {
        self.plugin.join("plugin.json").exists()
    }

    /// One hash for what the dependency files hold, and for which of them exist.
    pub fn dependencies(&self) -> Result<String> {
        let mut hashes = String::new();
        for file in &self.dependency_files {
            hashes += &read(file)?.map_or_else(|| "-".into(), hash);
        }
        Ok(hash(hashes))
    }

    pub fn state(&self, topic: &Topic, dependencies: &str) -> Result<Freshness> {
        let Some(text) = read(&self.plugin.join(skill_file(topic)))? else { return Ok(Freshness::Missing) };
        Ok(match self.record()?.get(topic.skill) {
            Some(written) if written.text != hash(text) => Freshness::Edited,
            Some(written) if written.dependencies != dependencies => Freshness::Stale,
            Some(_) => Freshness::Fresh,
            None => Freshness::Edited,
        })
    }

    /// Writes a skill unless a person has edited it.
    pub fn write(&self, topic: &Topic, findings: &str, dependencies: &str) -> Result<Update> {
        let findings = findings.trim();
        if findings.is_empty() || findings.len() > MAX_FINDINGS {
            return Err(Error::msg(format!("the findings for {} are empty or over 32 KiB; try again", topic.skill)));
        }
        // The front matter is ours, so nothing that the sub-agent says can change how the skill loads.
        let text = format!("---\nname: {}\ndescription: {}\n---\n\n{findings}\n", topic.skill, topic.description);

        let folder = LockedFolder::acquire(&self.plugin)?;
        // A study takes minutes, in which someone may have edited the file.
        if let Freshness::Edited = self.state(topic, dependencies)? {
            return Ok(Update::KeptAsEdited);
        }
        let mut record = self.record()?;
        record.insert(topic.skill.into(), Written { text: hash(&text), dependencies: dependencies.into() });
        // A crash between the two leaves a skill that counts as edited, which errs on the safe side.
        folder.write(skill_file(topic), &text)?;
        folder.write("record.json", json!({ "version": VERSION, "skills": record }).to_string())?;
        if !self.exists() {
            folder.write("plugin.json", MANIFEST)?;
        }
        Ok(Update::Written)
    }

    fn record(&self) -> Result<BTreeMap<String, Written>> {
        let path = self.plugin.join("record.json");
        let Some(bytes) = read(&path)? else { return Ok(BTreeMap::new()) };
        let stored = serde_json::from_slice::<Value>(&bytes).ok().filter(|stored| stored["version"] == VERSION);
        stored.and_then(|mut stored| serde_json::from_value(stored["skills"].take()).ok()).ok_or_else(|| {
            let advice = "delete it, and the skills that should be written anew";
            Error::msg(format!("{} is damaged or not version {VERSION}; {advice}", path.display()))
        })
    }
}

fn skill_file(topic: &Topic) -> PathBuf {
    Path::new("skills").join(topic.skill).join("SKILL.md")
}

/// Only a regular file counts: in a cloned project a name may lead to a device that never ends.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = path.is_file().then(|| fs::read(path)).transpose();
    bytes.map_err(|error| Error::msg(format!("can't read {}: {error}", path.display())))
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
