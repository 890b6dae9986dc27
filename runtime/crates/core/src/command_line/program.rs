//! The running program: its name, its version and its exit status.

use std::path::{Path, PathBuf};

use crate::agent::Linked;
use crate::{Error, ErrorKind};

/// The executable's name.
pub fn name() -> String {
    let path = std::env::current_exe().ok().or_else(|| std::env::args_os().next().map(PathBuf::from));
    let name = path.as_deref().and_then(Path::file_name).map_or("helve".into(), |name| name.to_string_lossy());
    name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(&name).to_owned()
}

/// The version given in code, else that of the package named like the executable, else that of the only package.
///
/// A library can't see the program's version, but the macros record that of each package with an extension.
pub fn version(linked: &Linked) -> Option<&str> {
    if let Some(version) = &linked.version {
        return Some(version);
    }
    let name = name();
    let own: Vec<_> = linked.declared.iter().filter(|declared| !declared.built_in).collect();
    let namesake = own.iter().find(|declared| declared.package == name);
    let only = own.first().filter(|first| own.iter().all(|other| other.package == first.package));
    Some(namesake.or(only)?.location.version)
}

/// 2 if the usage or the configuration is wrong, and else 1.
pub fn exit_status(error: &Error) -> u8 {
    match error.kind() {
        ErrorKind::Configuration | ErrorKind::NoModel | ErrorKind::Usage => 2,
        _ => 1,
    }
}
