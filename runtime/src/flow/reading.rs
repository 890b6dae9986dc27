//! Finds and reads workflows' files.

use std::io;
use std::path::{Path, PathBuf};

use helve_core::Limits;
use helve_core::settings::Document;

use super::format;
use super::workflow::Workflow;
use crate::{Error, ErrorKind};

impl Workflow {
    /// Reads a workflow's file. Its name is the file's, unless it states one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_within(path.as_ref(), &Limits::default())
    }

    pub(crate) fn read_within(path: &Path, limits: &Limits) -> Result<Self, Error> {
        let document = Document::read(path, limits)
            .map_err(|error| ErrorKind::Usage.caused_by(error))?
            .ok_or_else(|| ErrorKind::Usage.because(format!("there is no workflow file at {}", path.display())))?;
        format::decode(&document, &path.file_stem().unwrap_or_default().to_string_lossy())
    }

    /// Reads a workflow from the text of its file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let document = Document::parse("workflow", text).map_err(|error| ErrorKind::Usage.caused_by(error))?;
        format::decode(&document, "workflow")
    }

    /// Reads a workflow from the values of its file.
    #[cfg(feature = "console")]
    pub(crate) fn of_document(document: &Document, fallback_name: &str) -> Result<Self, Error> {
        format::decode(document, fallback_name)
    }

    /// The workflow files that are saved in an agent's folder, by name.
    pub(crate) fn saved_in(agent_folder: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match agent_folder.join("workflows").read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed?,
        };
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) && !is_hidden(path));
        paths.sort();
        Ok(paths)
    }
}
