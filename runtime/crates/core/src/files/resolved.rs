//! Paths with no link in them, and opening those so that a link put there since is not followed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};

use super::draft::Draft;
use crate::drafts::{self, Writers};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

/// Where a path leads, also when it, or the target of a link in it, doesn't exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if bytes.len() > LONGEST_PATH || bytes.contains(&0) {
        return Err(io::Error::new(ErrorKind::InvalidFilename, "the path is too long, or holds a NUL character"));
    }
    if let Ok(real) = path.canonicalize() {
        return Ok(real);
    }
    let mut target = PathBuf::new();
    follow(&mut target, &std::path::absolute(path)?, &mut 0)?;
    // Where names ignore case, only the system knows how the part that exists is spelt.
    let respelt = |above: &Path| Some((above.canonicalize().ok()?, above.components().count()));
    let Some((mut real, parts)) = target.ancestors().find_map(respelt) else { return Ok(target) };
    real.extend(target.components().skip(parts));
    Ok(real)
}

fn follow(at: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            Component::Prefix(_) | Component::RootDir => at.push(part),
            Component::Normal(name) => match fs::read_link(at.join(name)) {
                Ok(_) if *links == MOST_LINKS => return Err(io::Error::other("its links lead in a circle")),
                Ok(target) => {
                    *links += 1;
                    follow(at, &target, links)?;
                }
                Err(_) => at.push(name),
            },
        }
    }
    Ok(())
}

pub(super) fn open(target: &Path) -> io::Result<File> {
    let (folder, name) = enter_parent(target, MissingFolders::Fail)?;
    regular(&folder.symlink_metadata(name)?)?;
    // Without `nonblock`, a pipe that took the file's place would hold the thread until someone wrote to it.
    let file = folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?;
    regular(&file.metadata()?)?;
    Ok(file.into_std())
}

pub(super) fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let (folder, name) = enter_parent(target, MissingFolders::Create)?;
    if let Some(parent) = target.parent() {
        drafts::sweep(parent, Writers::Anyone);
    }
    let mut draft = Draft::create(&folder)?;
    let old = match folder.symlink_metadata(name) {
        Ok(old) => Some(old),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    if let Some(old) = &old {
        regular(old)?;
        if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is marked read-only"));
        }
        // Before the first byte, so that nobody reads the draft who couldn't read the file.
        draft.file.set_permissions(old.permissions())?;
    }
    draft.file.write_all(bytes)?;
    #[cfg(unix)]
    if let Some(old) = &old {
        draft.take_owner_of(old)?;
    }
    draft.replace(name)
}

#[derive(Clone, Copy, PartialEq)]
enum MissingFolders {
    Fail,
    Create,
}

fn enter_parent(target: &Path, missing: MissingFolders) -> io::Result<(Dir, &OsStr)> {
    let (Some(parent), Some(name)) = (target.parent(), target.file_name()) else { return Err(is_a_folder()) };
    let root = parent.ancestors().last().unwrap_or(parent);
    let mut folder = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
    for part in parent.components().skip(root.components().count()) {
        folder = match folder.open_dir_nofollow(part) {
            Err(error) if missing == MissingFolders::Create && error.kind() == ErrorKind::NotFound => {
                match folder.create_dir(part) {
                    Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                    _ => folder.open_dir_nofollow(part)?,
                }
            }
            other => other?,
        };
    }
    Ok((folder, name))
}

fn regular(metadata: &cap_std::fs::Metadata) -> io::Result<()> {
    match metadata {
        _ if metadata.is_file() => Ok(()),
        _ if metadata.is_dir() => Err(is_a_folder()),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")),
    }
}

fn is_a_folder() -> io::Error {
    io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file")
}
