use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve::__private::Access;

use super::resolved::{self, resolve};
use crate::disk::decode_unicode;
use crate::file_names::could_be_inside;
use crate::redact::MARKER;
use crate::text::{printable, shortened};

/// Folders, and what may be done in each. Relative paths start at the working folder.
///
/// The rule of the innermost folder applies, and of two for one folder the stricter. Rules and paths are
/// both resolved at each use, since links can change.
#[derive(Clone, Debug)]
pub struct Gate {
    working: Arc<Path>,
    rules: Arc<Vec<(PathBuf, Rule)>>,
}

/// From the most open to the strictest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rule {
    Working,
    Writable,
    ReadOnly,
    ToolOnly(Arc<str>),
    Forbidden,
}

impl Gate {
    pub fn new(working: &Path) -> Self {
        Self { working: working.into(), rules: Arc::new(vec![(PathBuf::new(), Rule::Working)]) }
    }

    /// The same rules around another working folder, for a call that was frozen in one.
    pub fn with_working(self, working: &Path) -> Self {
        Self { working: working.into(), ..self }
    }

    pub fn read_only(self, path: impl AsRef<Path>) -> Self {
        self.with(path.as_ref(), Rule::ReadOnly)
    }

    pub fn writable(self, path: impl AsRef<Path>) -> Self {
        self.with(path.as_ref(), Rule::Writable)
    }

    pub fn tool_only(self, path: impl AsRef<Path>, use_instead: impl AsRef<str>) -> Self {
        self.with(path.as_ref(), Rule::ToolOnly(use_instead.as_ref().into()))
    }

    pub fn forbidden(self, path: impl AsRef<Path>) -> Self {
        self.with(path.as_ref(), Rule::Forbidden)
    }

    fn with(mut self, path: &Path, rule: Rule) -> Self {
        Arc::make_mut(&mut self.rules).push((path.to_owned(), rule));
        self
    }

    /// Whether the path would be let through now. A refusal has the kind `PermissionDenied`.
    pub fn check(&self, path: &Path, access: Access) -> io::Result<()> {
        self.target(path, access).map(drop)
    }

    /// Where the path leads, if it is let through.
    pub fn target(&self, path: &Path, access: Access) -> io::Result<PathBuf> {
        self.survey().admit(path, access).map_err(|error| about(path, error))
    }

    pub fn open(&self, path: &Path) -> io::Result<File> {
        self.survey().open(path)
    }

    /// Reads UTF-8, or UTF-16 that has a byte-order mark.
    pub fn read_text(&self, path: &Path) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes)?;
        decode_unicode(&bytes).map_err(|error| about(path, error))
    }

    /// Replaces a file atomically and keeps its permissions, owner and group.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let target = self.target(path, Access::Write)?;
        if bytes.windows(MARKER.len()).any(|window| window == MARKER.as_bytes()) {
            let why = format!("the text holds `{MARKER}`, which stands for a secret and would take its place");
            return Err(about(path, refusal(&why)));
        }
        resolved::replace(&target, bytes).map_err(|error| about(path, error))
    }

    /// The rules as they resolve now, for judging many paths.
    pub fn survey(&self) -> Survey {
        let real = |(folder, rule): &(PathBuf, Rule)| {
            let folder = self.working.join(folder);
            (resolve(&folder).unwrap_or(folder), rule.clone())
        };
        Survey { working: self.working.clone(), rules: self.rules.iter().map(real).collect() }
    }
}

/// A gate whose folders are resolved.
pub struct Survey {
    working: Arc<Path>,
    rules: Vec<(PathBuf, Rule)>,
}

impl Survey {
    pub fn open(&self, path: &Path) -> io::Result<File> {
        self.admit(path, Access::Read).and_then(|target| resolved::open(&target)).map_err(|error| about(path, error))
    }

    pub fn admit(&self, path: &Path, access: Access) -> io::Result<PathBuf> {
        let target = resolve(&self.working.join(path))?;
        // Only what exists is spelt as the system spells it, and a folder that is to be kept shut may not exist yet.
        let applies = |(folder, rule): &&(PathBuf, Rule)| match rule {
            Rule::ToolOnly(_) | Rule::Forbidden => could_be_inside(&target, folder),
            Rule::ReadOnly if access != Access::Read => could_be_inside(&target, folder),
            _ => target.starts_with(folder),
        };
        let around = || self.rules.iter().filter(applies);
        let innermost = around().max_by_key(|(folder, rule)| (folder.components().count(), rule));
        // Starting the agent inside its own folder must not open that folder.
        let is_shut = |rule: &Rule| *rule == Rule::Working && around().any(|(_, rule)| *rule == Rule::Forbidden);
        let why = match innermost.map(|(_, rule)| if is_shut(rule) { &Rule::Forbidden } else { rule }) {
            None => "it is outside the working folder and the others that are open to file tools",
            Some(Rule::Forbidden) => "it is among the agent's own files, which are out of reach of file tools",
            Some(Rule::ToolOnly(tool)) => &format!("file tools may not touch this folder; use `{tool}` instead"),
            Some(_) if access == Access::Read => return Ok(target),
            Some(Rule::ReadOnly) => "it is in a read-only folder",
            Some(_) if is_in_git(path) || is_in_git(&target) => "nothing in `.git` is ever written",
            Some(_) => return Ok(target),
        };
        Err(refusal(why))
    }
}

fn is_in_git(path: &Path) -> bool {
    // macOS and Windows ignore case, and Windows drops dots and spaces from the end of a name.
    path.iter().any(|part| part.to_string_lossy().trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".git"))
}

fn refusal(why: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, format!("refused: {why}"))
}

fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("`{}`: {error}", printable(&shortened(&path.to_string_lossy(), 200))))
}
