//! Reads a git repository: its log, changes and status as tools, its files as resources, and a template for a review.

mod repository;

use std::path::PathBuf;

use helve::prelude::*;
use repository::{Repository, commit, inside};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

helve::manual!();

/// Reads a git repository.
#[extension]
pub struct Git {
    repository: Repository,
}

#[derive(Deserialize, JsonSchema)]
struct Config {
    /// The repository, or a folder in it, relative to the working folder. By default the working folder itself.
    repository: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
struct Commit {
    id: String,
    author: String,
    /// In ISO 8601.
    date: String,
    subject: String,
}

#[derive(Serialize, JsonSchema)]
struct Status {
    /// Empty if no branch is checked out.
    branch: String,
    changes: Vec<Change>,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    /// Git's two letters: the state in the index, and then in the work tree.
    state: String,
    path: String,
}

#[extension]
impl Git {
    #[create]
    fn new(cx: Context<Config>) -> Self {
        let folder = cx.handle().working_dir().join(cx.config().repository.as_deref().unwrap_or(".".as_ref()));
        Self { repository: Repository { folder } }
    }

    /// Lists commits, the newest first.
    #[tool(read_only, concurrent, hints(idempotent, open_world = false), needs(program = "git"))]
    async fn git_log(
        &self,
        /// A branch, a tag, a commit, or a range like `main..HEAD`.
        #[arg(default = "HEAD")]
        revision: &str,
        /// Only the commits that changed this file or folder.
        path: Option<&str>,
        #[arg(default = 20, min = 1, max = 500)] limit: u32,
        call: &Call,
    ) -> Result<Vec<Commit>> {
        let most = format!("--max-count={limit}");
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--format=%H%x00%an%x00%aI%x00%s",
            &most,
            commit(revision)?,
            "--",
            inside(path)?,
        ];
        let fields = self.repository.fields(call, &log).await?;
        let commits = fields.as_chunks().0.iter().cloned();
        Ok(commits.map(|[id, author, date, subject]| Commit { id, author, date, subject }).collect())
    }

    /// Shows what has changed in tracked files, as a patch.
    #[tool(read_only, concurrent, hints(idempotent, open_world = false), needs(program = "git"))]
    async fn git_diff(
        &self,
        /// What the work tree is compared with, or a range like `main..HEAD`.
        #[arg(default = "HEAD")]
        revision: &str,
        /// Only this file or folder.
        path: Option<&str>,
        call: &Call,
    ) -> Result<String> {
        let patch = self.patch(revision, path, call).await?;
        Ok(if patch.is_empty() { "Nothing has changed.".to_owned() } else { patch })
    }

    /// Gives the branch, and the files that are changed or new.
    #[tool(read_only, concurrent, hints(idempotent, open_world = false), needs(program = "git"))]
    async fn git_status(&self, call: &Call) -> Result<Status> {
        let branch = self.repository.run(call, &["branch", "--show-current"]).await?.trim().to_owned();
        // This format has paths from the top of the repository, whatever the folder.
        let folder = self.repository.run(call, &["rev-parse", "--show-prefix"]).await?;
        let mut changes = Vec::new();
        for line in self.repository.fields(call, &["status", "--porcelain", "-z", "--no-renames", "--", "."]).await? {
            let (state, path) = line.split_at_checked(3).ok_or("git printed a status that can't be read")?;
            let path = path.strip_prefix(folder.trim_end_matches('\n')).unwrap_or(path);
            changes.push(Change { state: state[..2].to_owned(), path: path.to_owned() });
        }
        Ok(Status { branch, changes })
    }

    /// A text file as it was last committed.
    #[resource(uri = "git://head/{+path}", mime = "text/plain")]
    async fn file(&self, #[arg(complete = paths)] path: &str, call: &Call) -> Result<Option<String>> {
        let listed = self.repository.fields(call, &["ls-tree", "-z", "HEAD", "--", inside(Some(path))?]).await?;
        // Each is `MODE TYPE ID`, a tab and the path.
        let mut files = listed.iter().filter_map(|entry| entry.split_once(" blob ")?.1.split_once('\t'));
        let Some((id, _)) = files.find(|(_, name)| *name == path) else { return Ok(None) };
        let text = self.repository.run(call, &["cat-file", "blob", id]).await?;
        if text.contains('\0') {
            return Err(format!("`{path}` is not text").into());
        }
        Ok(Some(text))
    }

    /// Asks for a review of what has changed.
    #[template]
    async fn review(
        &self,
        /// What the work tree is compared with, or a range like `main..HEAD`.
        #[arg(default = "HEAD", complete = revisions)]
        revision: &str,
        /// What to look at most.
        focus: Option<&str>,
        call: &Call,
    ) -> Result<Output> {
        let revision = if revision.is_empty() { "HEAD" } else { revision };
        let patch = self.patch(revision, None, call).await?;
        if patch.is_empty() {
            return Err(format!("nothing has changed since `{revision}`").into());
        }
        let focus = focus.filter(|focus| !focus.is_empty()).map(|focus| format!(" Look above all at this: {focus}"));
        let request = format!(
            "Review this patch. Name each fault with its file and line, the worst first.{}",
            focus.unwrap_or_default()
        );
        Ok(Output::text(request).with_resource("git://diff", "text/x-diff", patch))
    }

    async fn paths(&self, call: &Call) -> Result<Vec<String>> {
        self.repository.fields(call, &["ls-tree", "-r", "-z", "--name-only", "HEAD"]).await
    }

    async fn revisions(&self, call: &Call) -> Result<Vec<String>> {
        let names = self.repository.run(call, &["for-each-ref", "--format=%(refname:short)"]).await?;
        Ok(["HEAD"].into_iter().chain(names.lines()).map(String::from).collect())
    }

    async fn patch(&self, revision: &str, path: Option<&str>, call: &Call) -> Result<String> {
        // Outside a repository `diff` would compare any two files.
        self.repository.run(call, &["rev-parse", "--git-dir"]).await?;
        let diff = [
            "diff",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--relative",
            commit(revision)?,
            "--",
            inside(path)?,
        ];
        self.repository.run(call, &diff).await
    }
}
