//! The files of the agent's `workflows` folder, and where the canvas has put their nodes.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use helve_core::disk::{read_text, write_private};
use helve_core::ids::sha256_hex;
use helve_core::settings::Document;
use serde::{Deserialize, Serialize};

use super::site::Site;
use crate::flow::Workflow;

const LAYOUT_VERSION: u32 = 1;

/// Each node's left and top.
pub(super) type Places = BTreeMap<String, [i32; 2]>;

/// It has a file of its own, so that moving a node changes no workflow, and older programs still read them all.
#[derive(Serialize, Deserialize)]
struct Layout {
    version: u32,
    places: Places,
}

pub(super) struct WorkflowFile {
    /// Without `.json`.
    pub(super) name: String,
    pub(super) path: PathBuf,
}

pub(super) struct Contents {
    pub(super) document: Document,
    /// Of the text, to tell whether it has changed since.
    pub(super) digest: String,
}

impl WorkflowFile {
    pub(super) fn all(site: &Site) -> io::Result<Vec<Self>> {
        let paths = site.agent.folder().map(Workflow::saved_in).transpose()?.unwrap_or_default();
        let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(paths.into_iter().map(|path| Self { name: name(&path), path }).collect())
    }

    /// Looked up among those saved, so that no name is made into a path unchecked.
    pub(super) fn saved(site: &Site, name: &str) -> io::Result<Option<Self>> {
        Ok(Self::all(site)?.into_iter().find(|file| file.name == name))
    }

    /// The one that is saved under this name, or else the one that would be.
    pub(super) fn named(site: &Site, name: &str) -> helve::Result<Self> {
        if let Some(saved) = Self::saved(site, name)? {
            return Ok(saved);
        }
        if !helve::__private::is_tool_name(name) {
            return Err(
                "A workflow's name has at most 64 letters, digits, `_` and `-`, and starts with a letter.".into()
            );
        }
        let folder = site.agent.folder().ok_or("This agent has no folder to save workflows in.")?;
        Ok(Self { name: name.to_owned(), path: folder.join(format!("workflows/{name}.json")) })
    }

    /// One that isn't there yet is empty.
    pub(super) fn read(&self, site: &Site) -> helve::Result<Contents> {
        let shown = self.path.display().to_string();
        let text = match read_text(&self.path, site.agent.limits().settings_bytes) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| format!("{shown}: {error}"))?,
        };
        Ok(Contents { document: Document::parse(&shown, &text)?, digest: sha256_hex(text) })
    }

    fn layout_path(&self) -> PathBuf {
        self.path.with_file_name(format!(".{}.layout.json", self.name))
    }

    /// A layout that can't be read is only lost, and the canvas makes a new one.
    pub(super) fn places(&self, site: &Site) -> Places {
        let text = read_text(&self.layout_path(), site.agent.limits().settings_bytes).unwrap_or_default();
        let layout = serde_json::from_str::<Layout>(&text).ok().filter(|layout| layout.version == LAYOUT_VERSION);
        layout.map(|layout| layout.places).unwrap_or_default()
    }

    pub(super) fn save_places(&self, places: Places) -> io::Result<()> {
        write_private(&self.layout_path(), &serde_json::to_vec(&Layout { version: LAYOUT_VERSION, places })?)
    }
}
