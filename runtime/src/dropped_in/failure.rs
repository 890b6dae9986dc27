//! Errors that name their file.

use std::path::Path;

use helve_core::settings::Document;

pub(super) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> helve::Error {
    move |error| format!("{}: {error}", path.display()).into()
}

/// Comes before decoding, as another version may have other keys.
pub(super) fn check_version(file: &Document, known: u64) -> helve::Result<()> {
    if file.value()["version"].as_u64().is_some_and(|version| version != known) {
        return Err(format!("{}: `version`: this agent reads version {known}", file.locate(&["version".into()])).into());
    }
    Ok(())
}
