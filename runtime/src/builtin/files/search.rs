//! `glob` and `grep`: a walk that never enters what the gate refuses.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};
use helve::__private::Access;
use helve::{Call, Error, ReadPath, Result};
use ignore::WalkBuilder;

use helve_core::drafts::is_draft;
use helve_core::files::Survey;
use helve_core::pipeline::gate_of;

const LONGEST_PATTERN: usize = 1000;

#[derive(Clone)]
pub(super) struct Search<'a> {
    call: &'a Call,
    gate: Arc<Survey>,
    /// Where it starts, as the caller wrote it and as it resolves.
    given: PathBuf,
    root: PathBuf,
    glob: Option<GlobSet>,
    limit: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(call: &'a Call, path: Option<&ReadPath>, glob: Option<&str>, limit: usize) -> Result<Self> {
        let gate = gate_of(call);
        let given = path.map_or(Path::new("."), ReadPath::as_given);
        let root = gate.target(given, Access::Read)?;
        if !root.exists() {
            return Err(Error::msg(format!("`{}` doesn't exist", given.display())));
        }
        let glob = glob.map(matcher).transpose()?;
        let given = given.strip_prefix(".").unwrap_or(given).into();
        Ok(Self { call, gate: Arc::new(gate.survey()), given, root, glob, limit })
    }

    pub(super) fn paths(&self) -> Result<String> {
        let paths = self.files().take(self.limit + 1).map(|path| path.display().to_string());
        self.report(paths.collect(), "No file matches.")
    }

    pub(super) fn open(&self, path: &Path) -> io::Result<File> {
        self.gate.open(path)
    }

    /// It wants one more than the limit, to tell whether there are more.
    pub(super) fn wants_more_than(&self, found: usize) -> bool {
        found <= self.limit && !self.call.is_cancelled()
    }

    /// The files in order, by paths that the other tools accept. Links to folders are not followed.
    pub(super) fn files(&self) -> impl Iterator<Item = PathBuf> + use<'a> {
        let Self { call, gate, given, root, glob, .. } = self.clone();
        let walk = WalkBuilder::new(&root)
            .hidden(false)
            .require_git(false)
            .git_global(false)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| {
                entry.file_name() != ".git"
                    && !is_draft(entry.file_name())
                    && gate.admit(entry.path(), Access::Read).is_ok()
            })
            .build();
        walk.take_while(move |_| !call.is_cancelled()).flatten().filter_map(move |entry| {
            let below = entry.path().strip_prefix(&root).ok()?;
            let name = if entry.depth() == 0 { Path::new(entry.file_name()) } else { below };
            let is_wanted = glob.as_ref().is_none_or(|glob| glob.is_match(name)) && entry.path().is_file();
            is_wanted.then(|| if entry.depth() == 0 { given.clone() } else { given.join(below) })
        })
    }

    pub(super) fn report(&self, mut found: Vec<String>, nothing: &str) -> Result<String> {
        if self.call.is_cancelled() {
            return Err(Error::msg("the search was stopped"));
        }
        if found.len() > self.limit {
            found.truncate(self.limit);
            found.push(format!("[Only the first {} are shown. Narrow the search, or raise `limit`.]", self.limit));
        }
        Ok(if found.is_empty() { nothing.into() } else { found.join("\n") })
    }
}

fn matcher(pattern: &str) -> Result<GlobSet> {
    if Path::new(pattern).has_root() || pattern.split('/').any(|part| part == "..") {
        return Err(Error::msg("a pattern is relative to the folder that is searched; give that folder as `path`"));
    }
    // Nested braces are parsed by recursion, which a long enough pattern would overflow.
    if pattern.len() > LONGEST_PATTERN {
        return Err(Error::msg(format!("a pattern of paths has at most {LONGEST_PATTERN} bytes")));
    }
    let whole = if pattern.contains('/') { pattern.trim_start_matches("./").into() } else { format!("**/{pattern}") };
    // `compile_matcher` would panic on a pattern that is too large, where a set gives an error.
    let glob = GlobBuilder::new(&whole).literal_separator(true).build()?;
    Ok(GlobSet::new([glob])?)
}
