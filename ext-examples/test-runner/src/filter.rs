//! Keeps a filter inside the project. Many test programs take it as a path, and run the code that they find there.

use std::path::Path;

/// Whether a program that runs in `folder` could read the filter as a place outside both folders.
pub fn leads_outside(filter: &str, folder: &Path, working_dir: &Path) -> bool {
    // As in `C:/tests` or `https://…`.
    if filter.contains(":/") {
        return true;
    }
    // A wrapper script may split the filter into words, and `file::test` or `file:12` starts with a path.
    let mut paths = filter.split([' ', ':']).chain([filter]);
    paths.any(|path| {
        // A name such as `GET /users` only looks like a path.
        let is_absolute = path.starts_with('/') && path != "/" && Path::new(path).exists();
        let climbs = path.split('/').any(|step| step == "..");
        is_absolute || climbs || follows_a_link_out(path, folder, working_dir)
    })
}

fn follows_a_link_out(path: &str, folder: &Path, working_dir: &Path) -> bool {
    let whole = folder.join(path.trim_start_matches('/'));
    let Some(real) = whole.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()) else { return false };
    ![folder, working_dir].iter().any(|root| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
}
