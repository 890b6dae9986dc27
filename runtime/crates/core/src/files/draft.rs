//! The file that a tool writes, until it takes its target's place.

use std::ffi::OsStr;
use std::io;

use cap_std::fs::{Dir, File, OpenOptions};

use crate::drafts;

/// Dropping it unfinished leaves nothing behind.
pub(super) struct Draft<'a> {
    folder: &'a Dir,
    pub(super) file: File,
    /// `None` while it has no name in the folder.
    name: Option<String>,
}

impl<'a> Draft<'a> {
    /// It gets no name where the system can do without, so that not even a killed process litters a user's folder.
    pub(super) fn create(folder: &'a Dir) -> io::Result<Self> {
        let (file, name) = match unnamed::create(folder) {
            Some(file) => (file, None),
            None => {
                let name = drafts::new_name()?;
                (folder.open_with(&name, OpenOptions::new().write(true).create_new(true))?.into_std(), Some(name))
            }
        };
        drafts::hold(&file);
        Ok(Self { folder, file: File::from_std(file), name })
    }

    /// Only root may give a file away, and others may choose only among their own groups. That is no reason to fail.
    #[cfg(unix)]
    pub(super) fn take_owner_of(&self, old: &cap_std::fs::Metadata) -> io::Result<()> {
        use std::os::unix::fs::fchown;

        use cap_std::fs::MetadataExt;

        const SET_ID_BITS: u32 = 0o6000;

        if fchown(&self.file, Some(old.uid()), Some(old.gid())).is_err() {
            let _ = fchown(&self.file, None, Some(old.gid()));
        } else if old.mode() & SET_ID_BITS != 0 {
            // Changing the owner has cleared them.
            self.file.set_permissions(old.permissions())?;
        }
        Ok(())
    }

    pub(super) fn replace(mut self, target: &OsStr) -> io::Result<()> {
        self.file.sync_all()?;
        let name = match &self.name {
            Some(name) => name,
            None => self.name.insert(unnamed::name(&self.file, self.folder)?),
        };
        self.folder.rename(name, self.folder, target)?;
        self.name = None;
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = self.folder.remove_file(name);
        }
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use cap_std::fs::{Dir, File};
    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// The only way to give a name to a file that has none, short of privileges, leads through here.
    const DESCRIPTORS: &str = "/proc/self/fd";

    /// `None` if the file system has no such files.
    pub(super) fn create(folder: &Dir) -> Option<std::fs::File> {
        if !Path::new(DESCRIPTORS).is_dir() {
            return None;
        }
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        rustix::fs::openat(folder, ".", flags, Mode::from_raw_mode(0o666)).ok().map(Into::into)
    }

    pub(super) fn name(file: &File, folder: &Dir) -> io::Result<String> {
        let (descriptor, name) = (format!("{DESCRIPTORS}/{}", file.as_raw_fd()), crate::drafts::new_name()?);
        rustix::fs::linkat(CWD, descriptor, folder, &name, AtFlags::SYMLINK_FOLLOW)?;
        Ok(name)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::io;

    use cap_std::fs::{Dir, File};

    pub(super) fn create(_: &Dir) -> Option<std::fs::File> {
        None
    }

    pub(super) fn name(_: &File, _: &Dir) -> io::Result<String> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
