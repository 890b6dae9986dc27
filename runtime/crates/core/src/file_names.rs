//! Names that are different files on Linux, and the same file, or none, on macOS and Windows.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Whether this system's usual file systems take `a` and `A` for one name.
const CASE_IS_IGNORED: bool = cfg!(any(windows, target_os = "macos"));

/// Fails if this system would not make an ordinary file of exactly this name.
pub fn check_usable(name: &str) -> io::Result<()> {
    if cfg!(windows) && is_special_on_windows(name) {
        let message = format!("`{name}` can't be a file's name on Windows; choose another");
        return Err(io::Error::new(ErrorKind::InvalidInput, message));
    }
    Ok(())
}

/// Fails if the path leads to a file whose own name differs from it in case, and so is another's.
pub fn check_spelling(path: &Path) -> io::Result<()> {
    if CASE_IS_IGNORED { refuse_namesake(path) } else { Ok(()) }
}

/// Whether a path is in a folder, or would be if what is missing of them were made. Both are resolved.
pub fn could_be_inside(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder) || (CASE_IS_IGNORED && starts_in_any_case(path, folder))
}

fn refuse_namesake(path: &Path) -> io::Result<()> {
    let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
    match (real.file_name(), path.file_name()) {
        (Some(real), Some(asked)) if real != asked && real.eq_ignore_ascii_case(asked) => {
            let message = format!("this system takes it for `{}`; names must differ in more than case", real.display());
            Err(io::Error::new(ErrorKind::InvalidInput, message))
        }
        _ => Ok(()),
    }
}

fn starts_in_any_case(path: &Path, folder: &Path) -> bool {
    let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let mut names = path.iter().map(lower);
    folder.iter().map(lower).all(|name| names.next() == Some(name))
}

/// Windows drops a name's last dots, and takes some names for devices, whatever follows their first dot.
fn is_special_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    let is_port = matches!(stem.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']);
    is_port || ["aux", "con", "nul", "prn"].contains(&stem.as_str()) || name.ends_with('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_and_last_dots_are_special_on_windows() {
        for name in ["nul", "CON.jsonl", "com1.tar.gz", "Lpt9", "draft."] {
            assert!(is_special_on_windows(name), "{name}");
        }
        for name in ["null", "console.jsonl", "com10", "a.nul", "draft..jsonl"] {
            assert!(!is_special_on_windows(name), "{name}");
        }
    }

    #[test]
    fn a_folder_holds_paths_in_any_case_but_only_by_whole_names() {
        let folder = Path::new("/work/.helve/Größe");
        assert!(starts_in_any_case(Path::new("/work/.HELVE/gRÖße/agent.json"), folder));
        assert!(!starts_in_any_case(Path::new("/work/.HELVE/Größen/agent.json"), folder));
        assert!(!starts_in_any_case(Path::new("/work/.helve"), folder));
    }

    /// A link resolves as another spelling does where case is ignored.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_is_not_reached_by_another_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        std::fs::write(path("ann.jsonl"), "").unwrap();
        for link in ["Ann.jsonl", "bob.jsonl"] {
            std::os::unix::fs::symlink("ann.jsonl", path(link)).unwrap();
        }
        assert!(refuse_namesake(&path("Ann.jsonl")).unwrap_err().to_string().contains("`ann.jsonl`"));
        for name in ["ann.jsonl", "bob.jsonl", "new.jsonl"] {
            refuse_namesake(&path(name)).unwrap();
        }
    }
}
