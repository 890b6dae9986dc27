//! The files that an extension is made of, and whether they have changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use helve::Result;
use helve_core::ids::{sha256_hex, sha256_hex_of_reader};

use super::places::{Kind, Place};
use super::program;

const MOST_FILES: usize = 100_000;

/// Each file's length and time of change. One that isn't there has neither.
pub(super) type Stamps = BTreeMap<PathBuf, String>;

#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
}

pub(crate) fn stamp(file: &Path) -> String {
    let Ok(facts) = file.metadata() else { return String::new() };
    let changed = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    format!("{} {}", facts.len(), changed.as_nanos())
}

/// Of the files in its folder, and of those elsewhere that an earlier build read.
pub(super) fn stamps(place: &Place, earlier: &Stamps) -> Result<Stamps> {
    let files = of(place)?.files.into_iter().chain(earlier.keys().cloned());
    Ok(files.map(|file| (file.clone(), stamp(&file))).collect())
}

/// What a change to which calls for a new build or start. A program's log or database, kept beside it, doesn't.
pub(super) fn of(place: &Place) -> Result<Listing> {
    let is_ignored = |name: &str| name.starts_with('.') || ["node_modules", "venv"].contains(&name);
    let mut all = walk(&place.folder, is_ignored)?;
    match place.kind() {
        Ok(Kind::Package) => {
            let manual = place.folder.join("manual");
            all.files.retain(|file| {
                file.extension().is_some_and(|suffix| suffix == "rs")
                    || file.ends_with("Cargo.toml")
                    || file.starts_with(&manual)
            });
        }
        _ => {
            let named = program::named_files(&place.folder);
            all.files
                .retain(|file| file.extension().is_some() && named.iter().any(|it| it.extension() == file.extension()));
            all.files.extend(named);
            all.files.push(place.folder.join(program::FILE));
        }
    }
    Ok(all)
}

/// A digest of the contents of all that could be built or run, for the record of trust.
pub(crate) fn digest(place: &Place) -> String {
    // No record matches one that can't be listed.
    let Ok(Listing { mut files, .. }) = walk(&place.folder, |name| name == ".git") else {
        return format!("more than {MOST_FILES} files, at {:?}", std::time::SystemTime::now());
    };
    files.extend(program::named_files(&place.folder));
    files.sort();
    let line = |file: &PathBuf| {
        let contents = File::open(file).and_then(sha256_hex_of_reader).unwrap_or_default();
        format!("{:?} {contents}\n", file.strip_prefix(&place.folder).unwrap_or(file))
    };
    sha256_hex(files.iter().map(line).collect::<String>())
}

/// Follows links, and leaves out cargo's `target`.
fn walk(root: &Path, is_ignored: fn(&str) -> bool) -> Result<Listing> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false).follow_links(true).filter_entry(move |entry| {
        let name = entry.file_name().to_string_lossy();
        !(is_ignored(&name) || (entry.depth() == 1 && name == "target"))
    });
    let mut all = Listing::default();
    for entry in walk.build().flatten() {
        match entry.file_type() {
            Some(kind) if kind.is_dir() => all.folders.push(entry.into_path()),
            Some(kind) if kind.is_file() => all.files.push(entry.into_path()),
            _ => {}
        }
        if all.files.len() + all.folders.len() > MOST_FILES {
            return Err(format!(
                "{} holds more than {MOST_FILES} files; give the extension a folder of its own",
                root.display()
            )
            .into());
        }
    }
    Ok(all)
}
