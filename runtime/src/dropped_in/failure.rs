//! Errors that name their file.

use std::path::Path;

pub(super) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> helve::Error {
    move |error| format!("{}: {error}", path.display()).into()
}
