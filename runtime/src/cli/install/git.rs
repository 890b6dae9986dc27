//! Fetches one commit of an extension, with the user's `git`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use helve_core::disk::create_private_dir;
use tokio::process::Command;
use url::Url;

use crate::cli::exit::{Exit, Outcome};
use crate::dropped_in::installed::{self, Entry};

/// What a fetch has made. It is removed again unless it is kept.
#[derive(Default)]
pub(super) struct Checkout {
    folder: Option<PathBuf>,
    /// The folders above it that weren't there before, innermost first.
    parents: Vec<PathBuf>,
}

impl Checkout {
    pub(super) fn keep(mut self) {
        self.folder = None;
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        // No record names what stays after an error, so nothing loads it. A parent that holds anything stays.
        let _ = self.folder.as_ref().map(std::fs::remove_dir_all);
        for parent in &self.parents {
            let _ = std::fs::remove_dir(parent);
        }
    }
}

pub(super) fn check_url(source: &str) -> Outcome {
    if !source.contains(':') || source.starts_with('-') {
        return Err(Exit::usage(format_args!("`{source}` is neither a folder nor a git URL")));
    }
    let has_secret =
        |url: Url| url.password().is_some() || (url.scheme().starts_with("http") && !url.username().is_empty());
    if Url::parse(source).is_ok_and(has_secret) {
        return Err(Exit::usage(
            "the URL would be recorded with its user and password; give those to git's credential helper",
        ));
    }
    Ok(())
}

/// Sets the entry's commit to the newest of its `rev`.
pub(super) async fn fetch(agent: &Path, name: &str, entry: &mut Entry) -> Result<Checkout, Exit> {
    let parent = installed::checkouts(agent);
    let mut made = Checkout::default();
    made.parents = parent.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
    create_private_dir(&parent)?;
    let draft = tempfile::tempdir_in(&parent)?;
    git(draft.path(), &["clone", "--quiet", "--no-checkout", "--", &entry.source, "."]).await?;
    let commit = commit_of(draft.path(), entry.rev.as_deref().unwrap_or("HEAD")).await?;
    git(draft.path(), &["checkout", "--quiet", "--detach", &commit]).await?;
    entry.commit = Some(commit);
    entry.check().map_err(Exit::failed)?;
    if let Some(folder) = entry.checkout(agent, name).filter(|folder| !folder.exists()) {
        std::fs::rename(draft.path(), &folder)?;
        made.folder = Some(folder);
    }
    Ok(made)
}

async fn commit_of(repository: &Path, rev: &str) -> Result<String, Exit> {
    for name in [format!("origin/{rev}^{{commit}}"), format!("{rev}^{{commit}}")] {
        if let Ok(commit) = git(repository, &["rev-parse", "--verify", "--end-of-options", &name]).await {
            return Ok(commit);
        }
    }
    Err(Exit::usage(format_args!("the repository has no branch, tag or commit `{rev}`")))
}

async fn git(folder: &Path, args: &[&str]) -> Result<String, Exit> {
    let mut command = Command::new("git");
    // Within a hook of git's, these would turn it on the user's own repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = command.args(args).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output =
        output.map_err(|error| Exit::failed(format_args!("`git` is needed, and couldn't be started: {error}")))?;
    if !output.status.success() {
        return Err(Exit::failed(format_args!(
            "git {} failed: {}",
            args[0],
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
