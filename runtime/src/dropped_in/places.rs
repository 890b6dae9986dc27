//! Where dropped-in extensions are.

use std::path::{Path, PathBuf};

use helve::Result;
use helve_core::agent::Options;

use super::installed::{self, Installed};
use super::names::{PARENT, check_name, name_of};
use super::program;

#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) name: String,
    /// With links resolved, if it is there.
    pub(crate) folder: PathBuf,
}

pub(super) enum Kind {
    Package,
    Program,
}

#[derive(Default)]
pub(crate) struct Found {
    /// The first of each name.
    pub(crate) places: Vec<Place>,
    pub(crate) warnings: Vec<String>,
    /// Why the record of installed ones can't be read.
    pub(crate) fault: Option<helve::Error>,
    /// The folders that were looked through.
    pub(super) parents: Vec<PathBuf>,
    /// Where the record of installed ones is, or would be.
    pub(super) record: Option<PathBuf>,
}

impl Place {
    pub(crate) fn new(name: &str, folder: &Path) -> Self {
        Self { name: name.into(), folder: folder.canonicalize().unwrap_or_else(|_| folder.into()) }
    }

    pub(super) fn kind(&self) -> Result<Kind> {
        let folder = self.folder.display();
        if self.folder.join(program::FILE).is_file() {
            Ok(Kind::Program)
        } else if self.folder.join("Cargo.toml").is_file() {
            Ok(Kind::Package)
        } else if self.folder.is_dir() {
            Err(format!("{folder} has neither a Cargo.toml nor an {}", program::FILE).into())
        } else {
            Err(format!("there is no folder {folder}; if it was installed from git, run `extensions update`").into())
        }
    }
}

pub(crate) fn users_parent() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("helve").join(PARENT))
}

/// The agent's, the user's, then those that the host names.
pub(crate) fn of(options: &Options) -> Found {
    let mut found = Found::default();
    if let Some(own) = options.folder.as_ref().filter(|_| options.finds_extensions) {
        found.look_through(own.join(PARENT));
        found.record = Some(own.join(installed::FILE));
        match Installed::read(own) {
            Ok(installed) => {
                for (name, entry) in &installed.extensions {
                    found.add(name, &entry.folder(own, name));
                }
            }
            Err(why) => found.fault = Some(why),
        }
    }
    if let Some(users) = users_parent().filter(|_| options.finds_extensions && options.user_plugins) {
        found.look_through(users);
    }
    for folder in &options.extensions {
        found.add(&name_of(folder), folder);
    }
    found
}

impl Found {
    fn look_through(&mut self, parent: PathBuf) {
        for folder in crate::plugins::folders_in(&parent) {
            self.add(&name_of(&folder), &folder);
        }
        self.parents.push(parent);
    }

    fn add(&mut self, name: &str, folder: &Path) {
        let place = Place::new(name, folder);
        let why = match (check_name(name), self.places.iter().find(|other| other.name == name)) {
            (Ok(()), None) => return self.places.push(place),
            (Ok(()), Some(first)) if first.folder == place.folder => return,
            (Ok(()), Some(first)) => format!("the one in {} has its name", first.folder.display()),
            (Err(why), _) => why.to_string(),
        };
        self.warnings.push(format!("the extension in {} is left out: {why}", folder.display()));
    }
}
