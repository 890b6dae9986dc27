//! The extension on real repositories, as an MCP client meets it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use helve_ext_git::Git;
use helve_runtime::Reason;
use helve_runtime::testing::{Script, TestAgent, json};
use serde_json::Value;

fn git(folder: &Path, words: &[&str]) {
    let identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "commit.gpgsign=false"];
    let ended = Command::new("git").current_dir(folder).args(identity).args(words).output().unwrap();
    assert!(ended.status.success(), "{ended:?}");
}

fn fill(folder: &Path) {
    git(folder, &["init", "--initial-branch=main"]);
    std::fs::create_dir(folder.join("docs")).unwrap();
    for (path, text) in [("README.md", "One.\n"), ("docs/größe 1.md", "Big.\n"), ("logo.png", "\0PNG")] {
        std::fs::write(folder.join(path), text).unwrap();
    }
    git(folder, &["add", "."]);
    git(folder, &["commit", "-m", "Begin"]);
    git(folder, &["tag", "v1"]);
    std::fs::write(folder.join("README.md"), "Two.\n").unwrap();
    git(folder, &["commit", "-am", "Count on"]);
    std::fs::write(folder.join("README.md"), "Three.\n").unwrap();
}

async fn agent() -> TestAgent {
    let agent = TestAgent::of::<Git>().await;
    fill(agent.working_dir());
    agent
}

#[tokio::test]
async fn the_log_is_narrowed_by_path_and_limit() {
    let agent = agent().await;
    let subjects = async |args: Value| -> Vec<Value> {
        let log = agent.call("git_log", args).await;
        log.value().unwrap().as_array().unwrap().iter().map(|commit| commit["subject"].clone()).collect()
    };
    assert_eq!(subjects(json!({})).await, ["Count on", "Begin"]);
    assert_eq!(subjects(json!({"limit": 1})).await, ["Count on"]);
    assert_eq!(subjects(json!({"path": "docs"})).await, ["Begin"]);
}

#[tokio::test]
async fn status_and_diff_show_the_work_tree() {
    let agent = agent().await;
    let status = json!({"branch": "main", "changes": [{"state": " M", "path": "README.md"}]});
    assert_eq!(agent.call("git_status", json!({})).await.value(), Some(&status));
    assert!(agent.call("git_diff", json!({})).await.to_text().contains("-Two.\n+Three."));
    assert!(agent.call("git_diff", json!({"revision": "v1..HEAD"})).await.to_text().contains("-One.\n+Two."));
    assert_eq!(agent.call("git_diff", json!({"path": "docs"})).await.to_text(), "Nothing has changed.");
}

#[tokio::test]
async fn an_argument_is_never_an_option_or_a_way_out() {
    let agent = agent().await;
    for args in
        [json!({"revision": "--output=written"}), json!({"revision": "HEAD:README.md"}), json!({"path": "../x"})]
    {
        for tool in ["git_diff", "git_log"] {
            assert!(agent.call(tool, args.clone()).await.is_error(), "{tool} {args}");
        }
    }
    assert!(!agent.working_dir().join("written").exists());
}

#[tokio::test]
async fn committed_files_are_resources_with_completions() {
    let agent = agent().await;
    let mut client = agent.mcp_client().connect().await;
    assert_eq!(client.read_text("git://head/README.md").await.unwrap(), "Two.\n");
    assert_eq!(client.read_text("git://head/docs/gr%C3%B6%C3%9Fe%201.md").await.unwrap(), "Big.\n");
    assert_eq!(client.complete("git://head/{+path}", "path", "do").await.unwrap(), ["docs/größe 1.md"]);
    for missing in ["git://head/nothing", "git://head/docs", "git://head/docs/"] {
        assert_eq!(client.read(missing).await.unwrap_err().reason(), Some(Reason::NotFound), "{missing}");
    }
    assert!(client.read("git://head/logo.png").await.unwrap_err().to_string().contains("not text"));
}

#[tokio::test]
async fn a_folder_within_a_repository_hides_the_rest() {
    let agent = TestAgent::builder().extension::<Git>().config("git", json!({"repository": "docs"})).start().await;
    fill(agent.working_dir());
    assert!(!agent.read("git://head/gr%C3%B6%C3%9Fe%201.md").await.is_error());
    assert!(agent.read("git://head/../README.md").await.to_text().contains("leads out"));
    assert_eq!(agent.call("git_diff", json!({})).await.to_text(), "Nothing has changed.");
}

#[tokio::test]
async fn a_review_brings_the_patch_to_the_model() {
    let model = Script::new().say("Fine.");
    let agent = TestAgent::builder().extension::<Git>().model(model.clone()).start().await;
    fill(agent.working_dir());
    assert_eq!(agent.mcp_client().connect().await.complete("review", "revision", "v").await.unwrap(), ["v1"]);
    agent.conversation().await.template("review", "v1 the counting").await.unwrap();
    let sent = model.requests()[0].messages().last().unwrap().text();
    assert!(sent.contains("above all at this: the counting") && sent.contains("-One.\n+Three."), "{sent}");
}

#[tokio::test]
async fn the_binary_serves_it_over_stdio() {
    let agent = agent().await;
    let mut server = Command::new(env!("CARGO_BIN_EXE_git-server"));
    server.current_dir(agent.working_dir()).arg("--agent").arg(agent.agent_dir());
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": meta}});
    writeln!(server.stdin.take().unwrap(), "{request}").unwrap();
    let answer: Value = serde_json::from_slice(&server.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        answer["result"]["capabilities"]["completions"].is_object() && answer.to_string().contains(r#""title":"Git""#),
        "{answer}"
    );
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
