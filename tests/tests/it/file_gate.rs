//! Which paths the file tools, and tools with path parameters, can reach.
#![cfg(unix)]

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use helve::prelude::*;
use helve::{Failure, Mode};
use helve_runtime::Answer;
use helve_runtime::testing::TestAgent;
use serde_json::json;

use crate::disk::{assert_says, put, text_of};

/// Contributes folders, and has a tool of its own with paths.
#[extension(name = "gate-folders")]
struct Folders {
    shared: PathBuf,
}

#[extension]
impl Folders {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self { shared: cx.shared_dir().into() })
    }

    #[contribute]
    fn folders(&self) -> Contribution {
        Contribution::new()
            .read_only_folder("vendor")
            .read_only_folder("../manuals")
            .tool_only_folder("ledger", "ledger_add")
    }

    /// Joins files into one.
    #[tool]
    fn gate_join(&self, from: Vec<ReadPath>, to: WritePath) -> Result<()> {
        let texts = from.iter().map(ReadPath::read_to_string).collect::<Result<String, _>>()?;
        Ok(to.write(texts)?)
    }

    /// Turns the file into a link after the gate has passed it, then reads it.
    #[tool]
    fn gate_swap(&self, file: ReadPath, call: &Call) -> Result<String> {
        let path = call.working_dir().join(file.as_given());
        std::fs::remove_file(&path)?;
        symlink("../out/x", path)?;
        Ok(file.read_to_string()?)
    }

    /// Leaves a report for the agent.
    #[tool]
    fn gate_share(&self) -> Result<String> {
        put(&self.shared, "report.txt", "shared text");
        Ok(self.shared.join("report.txt").display().to_string())
    }
}

const SECRETS: &str = ".helve/config/ext/other/secrets.json";

/// A working folder `in` that holds the agent's folder, beside `in2`, `out` and `manuals`.
struct Site {
    agent: TestAgent,
    root: PathBuf,
    inside: PathBuf,
    _keep: tempfile::TempDir,
}

impl Site {
    async fn new() -> Self {
        let keep = tempfile::tempdir().unwrap();
        let (root, inside) = (keep.path().to_owned(), keep.path().join("in"));
        for name in ["in/a", "in/sub/b", "in/vendor/lib", "manuals/guide"] {
            put(&root, name, "open text");
        }
        for name in ["in2/x", "out/x", "in/ledger/book"] {
            put(&root, name, "hidden text");
        }
        put(&inside, SECRETS, r#"{"note": "hidden text"}"#);
        put(&inside, ".git/config", "[core]");
        let working = inside.clone();
        let agent = TestAgent::builder()
            .extension::<Folders>()
            .folder(inside.join(".helve"))
            .agent(move |agent| agent.working_dir(&working))
            .settings(json!({ "file_tools": ["read", "write", "edit", "glob", "grep"] }))
            .mode(Mode::Guided)
            .answer(Answer::Once);
        Self { agent: agent.start().await, root, inside, _keep: keep }
    }

    async fn read(&self, path: impl AsRef<Path>) -> Output {
        self.agent.call("read", json!({ "path": path.as_ref() })).await
    }

    async fn write(&self, path: impl AsRef<Path>) -> Output {
        self.agent.call("write", json!({ "path": path.as_ref(), "content": "new text" })).await
    }

    fn link(&self, name: &str, target: &str) {
        symlink(target, self.inside.join(name)).unwrap();
    }
}

#[track_caller]
fn assert_refused(output: Output, why: &str) {
    assert_eq!(output.failure(), Some(Failure::Refused), "{}", output.to_text());
    assert_says(&output.to_text(), &[why]);
}

#[tokio::test]
async fn paths_outside_the_working_folder_are_refused() {
    let site = Site::new().await;
    let absolute = ["in/../out/x", "in2/x", "out/x", "out/missing"].map(|path| site.root.join(path));
    let relative = ["../out/x", "../in2/x", "sub/../../out/x", "missing/../../out/x"].map(PathBuf::from);
    for path in absolute.iter().chain(&relative) {
        assert_refused(site.read(path).await, "outside the working folder");
        assert_refused(site.write(path).await, "outside the working folder");
    }
    assert_eq!(text_of(&site.root, "out/x"), "hidden text");
    for path in [site.inside.join("a"), "a".into(), "../in/sub/../a".into()] {
        assert_eq!(site.read(path).await.to_text(), "open text");
    }
}

#[tokio::test]
async fn a_dangling_link_is_judged_by_where_it_leads() {
    let site = Site::new().await;
    site.link("link", "../out/new");
    site.link("folder", "../out/newer");
    site.link("chain", "link");
    for path in ["link", "folder/file", "chain", "missing/../link"] {
        assert_refused(site.write(path).await, "outside the working folder");
    }
    assert_eq!(std::fs::read_dir(site.root.join("out")).unwrap().count(), 1);
}

#[tokio::test]
async fn links_that_stay_inside_work_and_stay_links() {
    let site = Site::new().await;
    site.link("near", "sub/b");
    site.link("later", "../in/sub/new");
    assert_eq!(site.read("near").await.to_text(), "open text");
    for (link, target) in [("near", "sub/b"), ("later", "sub/new")] {
        assert_eq!(site.write(link).await.failure(), None);
        assert_eq!(text_of(&site.inside, target), "new text");
        assert!(site.inside.join(link).is_symlink());
    }
}

#[tokio::test]
async fn the_agents_folder_is_out_of_reach_but_for_shared_files() {
    let site = Site::new().await;
    site.link("keys", SECRETS);
    for path in ["keys", SECRETS, ".helve/agent.json", "sub/../.helve/mcp.json"] {
        assert_refused(site.read(path).await, "the agent's own files");
        assert_refused(site.write(path).await, "the agent's own files");
    }
    let shared = site.agent.call("gate_share", "{}").await.to_text();
    assert_eq!(site.read(&shared).await.to_text(), "shared text");
    assert_refused(site.write(&shared).await, "read-only");
}

#[tokio::test]
async fn git_is_read_and_never_written() {
    let site = Site::new().await;
    site.link("settings", ".git/config");
    assert_eq!(site.read(".git/config").await.to_text(), "[core]");
    for path in [".git/config", ".git/hooks/pre-commit", "settings", "sub/.git", "sub/.GIT/config"] {
        assert_refused(site.write(path).await, "`.git`");
    }
    assert_eq!(site.write(".gitignore").await.failure(), None);
}

#[tokio::test]
async fn contributed_folders_are_read_only_or_left_to_their_tool() {
    let site = Site::new().await;
    site.link("book", "ledger/book");
    for path in ["vendor/lib", "../manuals/guide"] {
        assert_eq!(site.read(path).await.to_text(), "open text");
        assert_refused(site.write(path).await, "read-only");
    }
    for path in ["ledger/book", "book"] {
        assert_refused(site.read(path).await, "use `ledger_add`");
        assert_refused(site.write(path).await, "use `ledger_add`");
    }
}

#[tokio::test]
async fn searches_skip_what_the_gate_refuses() {
    let site = Site::new().await;
    for (name, target) in [("keys", SECRETS), ("away", "../out"), ("far", "../out/x"), ("near", "a"), ("here", ".")] {
        site.link(name, target);
    }
    let listed = site.agent.call("glob", json!({ "pattern": "*" })).await.to_text();
    assert_eq!(listed, "a\nnear\nsub/b\nvendor/lib");
    assert_eq!(site.agent.call("grep", json!({ "pattern": "hidden" })).await.to_text(), "No line matches.");
    assert_refused(site.agent.call("grep", json!({ "pattern": ".", "path": "away" })).await, "outside");
}

#[tokio::test]
async fn every_path_parameter_is_gated_and_judged_again_when_opened() {
    let site = Site::new().await;
    assert_refused(site.agent.call("gate_join", json!({ "from": ["a", "../out/x"], "to": "c" })).await, "outside");
    assert_refused(site.agent.call("gate_join", json!({ "from": ["a"], "to": "vendor/c" })).await, "read-only");
    site.agent.call("gate_join", json!({ "from": ["a", "vendor/lib"], "to": "c" })).await;
    assert_eq!(text_of(&site.inside, "c"), "open textopen text");
    assert_says(&site.agent.call("gate_swap", json!({ "file": "a" })).await.to_text(), &["refused", "outside"]);
}

#[tokio::test]
async fn a_write_replaces_the_file_whole_and_keeps_its_permissions() {
    let site = Site::new().await;
    let (path, mode) = (site.inside.join("a"), std::fs::Permissions::from_mode);
    std::fs::set_permissions(&path, mode(0o750)).unwrap();
    let reader = std::fs::File::open(&path).unwrap();
    site.write("a").await;
    assert_eq!(std::io::read_to_string(reader).unwrap(), "open text");
    assert_eq!(text_of(&site.inside, "a"), "new text");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);

    std::fs::set_permissions(&path, mode(0o444)).unwrap();
    assert_says(&site.write("a").await.to_text(), &["marked read-only"]);
}

#[tokio::test]
async fn what_is_not_a_file_gives_an_error_at_once() {
    let site = Site::new().await;
    site.link("circle", "circle");
    assert!(std::process::Command::new("mkfifo").arg(site.inside.join("pipe")).status().unwrap().success());
    let long = "a/".repeat(100_000);
    let cases = [("sub", "folder"), ("", "folder"), ("pipe", "regular"), ("circle", "circle"), ("a\0", "NUL")];
    for (path, why) in cases.into_iter().chain([(long.as_str(), "too long")]) {
        for output in [site.read(path).await, site.write(path).await] {
            assert!(output.is_error() && output.to_text().len() < 1000);
            assert_says(&output.to_text(), &[why]);
        }
    }
}

/// The system's own resolution is the oracle.
#[tokio::test]
async fn random_paths_are_read_exactly_when_they_lead_to_an_open_file() {
    let site = Site::new().await;
    for (name, target) in [("up", ".."), ("away", "../out"), ("down", "sub"), ("sub/back", "../ledger"), ("x", "a")] {
        site.link(name, target);
    }
    let folders = ["..", ".", "in", "in2", "out", "sub", "up", "away", "down", "back", "ledger"];
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(7), [0, 0]);
    for _ in 0..3000 {
        let mut path: PathBuf = (0..random.usize(..5)).map(|_| random.choice(folders).unwrap()).collect();
        path.push(random.choice(["a", "b", "x", "book"]).unwrap());
        let Ok(truth) = std::fs::read_to_string(site.inside.join(&path)) else { continue };
        let (output, is_open) = (site.read(&path).await, truth == "open text");
        assert_eq!(output.failure(), (!is_open).then_some(Failure::Refused), "{path:?}: {}", output.to_text());
        outcomes[usize::from(is_open)] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 20), "{outcomes:?}");
}

#[tokio::test]
async fn a_tool_with_a_write_path_stays_out_of_plan_mode_whatever_the_settings_say() {
    let agent = TestAgent::builder().extension::<Folders>().mode(Mode::Plan);
    let agent =
        agent.settings(json!({"read_only_tools": ["*"], "file_tools": ["write"]})).answer(Answer::Once).start().await;
    assert!(agent.tools().get("write").unwrap().is_read_only());
    let output = agent.call("write", json!({"path": "new.txt", "content": "x"})).await;
    crate::workshop::assert_fails(&output, Failure::Refused, "plan mode");
}
