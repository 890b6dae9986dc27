//! Runs git, so that nothing that a caller writes is taken for an option or leads out of the folder.

use std::path::{Component, Path, PathBuf};

use helve::{Call, Program, Result};

/// Of one command's output.
const MOST_BYTES: usize = 4 * 1024 * 1024;
/// Nothing here should start a program that the repository's settings name, or write to it.
const ALWAYS: [&str; 7] = [
    "--no-pager",
    "--no-optional-locks",
    "--literal-pathspecs",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.quotePath=false",
];

pub(crate) struct Repository {
    pub(crate) folder: PathBuf,
}

impl Repository {
    /// What git prints, whole.
    pub(crate) async fn run(&self, call: &Call, words: &[&str]) -> Result<String> {
        let git = Program::new("git").args(ALWAYS.iter().chain(words)).current_dir(&self.folder);
        let ended = call.run_program(git.output_limit(MOST_BYTES)).await?;
        if !ended.status().success() {
            return Err(format!("git failed in {}: {}", self.folder.display(), ended.stderr().trim()).into());
        }
        if ended.stdout_omitted() > 0 {
            return Err(format!("git printed more than {MOST_BYTES} bytes; ask for less, such as one `path`").into());
        }
        Ok(ended.stdout().to_owned())
    }

    /// The fields of a command that ends each with a NUL, which no name can contain.
    pub(crate) async fn fields(&self, call: &Call, words: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(call, words).await?.split_terminator('\0').map(String::from).collect())
    }
}

/// A path within the folder, or the whole of it.
pub(crate) fn inside(path: Option<&str>) -> Result<&str> {
    let path = path.filter(|path| !path.is_empty()).unwrap_or(".");
    if Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(path);
    }
    Err(format!("`{path}` leads out of the repository; give a path relative to it, without `..`").into())
}

/// With a colon it would name a file, perhaps one outside the folder.
pub(crate) fn commit(revision: &str) -> Result<&str> {
    if revision.is_empty() || revision.starts_with('-') || revision.contains(':') {
        return Err(format!(
            "`{revision}` is no revision; give a branch, a tag, a commit or a range like `main..HEAD`"
        )
        .into());
    }
    Ok(revision)
}
