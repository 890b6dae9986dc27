//! Extensions that run as programs of their own: well-behaved ones, and the others.

use std::path::{Path, PathBuf};
use std::time::Duration;

use helve::catalog::{Command, Instruction, Origin, Profile, Resource, Skill, SubAgent, Template};
use helve::{Failure, Mode};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use helve_runtime::{Answer, Purpose};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::disk::{alone, assert_says, put, savings};
use crate::workshop::{eventually_async, skip_time};

pub fn words() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("ext-examples").join("words")
}

/// The `extension.json` of a puppet with this manifest.
pub fn puppet(manifest: &Value) -> Value {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins/puppet.py");
    json!({ "version": 1, "command": ["python3", script, manifest.to_string()] })
}

pub fn with_tool(name: &str) -> Value {
    json!({ "version": 1, "parts": [{ "kind": "tool", "name": name, "description": "Acts.", "read_only": true }] })
}

fn drop_in(folder: impl AsRef<Path>, name: &str, manifest: &Value) {
    put(folder, &format!("extensions/{name}/extension.json"), puppet(manifest).to_string());
}

fn finding(folder: &TempDir) -> TestAgentBuilder {
    let builder = TestAgent::builder().host(|host| host.no_extensions()).folder(folder.path());
    builder.agent(|agent| agent.find_extensions(true))
}

pub async fn with_puppet(manifest: &Value) -> (TestAgent, TempDir) {
    let folder = tempdir().unwrap();
    drop_in(&folder, "puppet", manifest);
    (finding(&folder).start().await, folder)
}

pub async fn act(agent: &TestAgent, args: Value) -> Value {
    let output = agent.call("act", args).await;
    output.value().cloned().unwrap_or_else(|| panic!("{}", output.to_text()))
}

fn reason(agent: &TestAgent, name: &str) -> String {
    agent.extensions().iter().find(|it| it.name() == name).unwrap().reason().unwrap_or("active").to_owned()
}

#[tokio::test]
async fn the_python_example_has_a_tool_a_guard_and_a_command() {
    assert!(std::fs::read_to_string(words().join("words.py")).unwrap().lines().count() < 100);
    let builder = TestAgent::builder().host(|host| host.no_extensions()).agent(|agent| agent.extension_folder(words()));
    let agent = builder.config("words", json!({ "banned": ["Ünicorn"] })).start().await;
    assert_eq!(agent.call("count_words", json!({ "text": "één two three" })).await.to_text(), "3");
    assert_eq!(agent.tools().entry("count_words").unwrap().origin(), &Origin::Extension("words".into()));
    assert_eq!(agent.call("count_words", json!({})).await.failure(), Some(Failure::BadArguments));
    assert_says(&agent.call("count_words", json!({ "text": "an ünicorn" })).await.to_text(), &["`Ünicorn` is banned"]);
    assert_eq!(agent.conversation().await.command("banned", "").await.to_text(), "Ünicorn");
}

#[tokio::test]
async fn a_host_finds_none_unless_it_opts_in() {
    let folder = tempdir().unwrap();
    drop_in(&folder, "puppet", &with_tool("act"));
    assert!(finding(&folder).agent(|agent| agent.find_extensions(false)).start().await.extensions().is_empty());
    assert!(finding(&folder).start().await.tools().get("act").is_some());
}

#[tokio::test]
async fn the_manifest_of_version_1_loads_whole() {
    let (agent, _folder) =
        with_puppet(&serde_json::from_str(include_str!("../../samples/v1/extension-manifest.json")).unwrap()).await;
    assert_eq!((reason(&agent, "puppet").as_str(), agent.warnings()), ("active", vec![]));
    let tools = agent.tools();
    let (look, launch) = (tools.get("look").unwrap(), tools.get("launch").unwrap());
    assert!(look.is_read_only() && look.timeout() == Some(Duration::from_secs(5)) && look.scopes() == ["read"]);
    assert!(launch.is_destructive() && launch.approval().unwrap().is_owner_only() && launch.locked().is_some());
    assert!(tools.get("read").is_some() && agent.catalog::<Resource>().list().any(|it| it.uri() == "sample://page"));
    assert!(agent.catalog::<Template>().get("recap").is_some() && agent.catalog::<Command>().get("wave").is_some());
    assert_eq!(agent.catalog::<Instruction>().get("tone").unwrap().text(), "Be brief.");
    assert_eq!(agent.catalog::<Skill>().get("sampling").unwrap().body(), "Take one.");
    assert_eq!(agent.catalog::<Profile>().get("taster").unwrap().tools().unwrap(), ["look"]);
    assert!(agent.catalog::<SubAgent>().get("scout").unwrap().is_read_only());
}

#[tokio::test]
async fn the_record_of_version_1_is_read() {
    let folder = tempdir().unwrap();
    put(&folder, "extensions.json", include_str!("../../samples/v1/extensions.json"));
    put(&folder, "near/extension.json", puppet(&with_tool("act")).to_string());
    put(
        &folder,
        "extensions/.checkouts/far-0123456789ab/crates/far/extension.json",
        puppet(&with_tool("other")).to_string(),
    );
    let agent = finding(&folder).start().await;
    assert_eq!([reason(&agent, "near"), reason(&agent, "far")], ["active"; 2]);

    // One that it names may be a guard, so the agent doesn't go on without them.
    put(&folder, "extensions.json", r#"{"version": 2}"#);
    assert_says(&agent.reload(None).await.unwrap_err().to_string(), &["extensions.json:1", "reads version 1"]);
    assert!(agent.tools().get("act").is_some() && finding(&folder).try_start().await.is_err());
}

#[tokio::test]
async fn an_extension_json_is_read_however_it_was_saved() {
    for (saving, bytes) in savings(&serde_json::to_string_pretty(&puppet(&with_tool("act"))).unwrap()) {
        let folder = tempdir().unwrap();
        put(&folder, "extensions/puppet/extension.json", bytes);
        assert_eq!(reason(&finding(&folder).start().await, "puppet"), "active", "{saving}");
    }
}

#[tokio::test]
async fn each_bad_one_is_named_with_its_reason_and_the_rest_run() {
    let folder = tempdir().unwrap();
    let cases = [
        ("newer-protocol", puppet(&json!({ "version": 2 })), "speaks version 2"),
        ("plain-server", puppet(&json!({})), "belongs in mcp.json"),
        ("silent", puppet(&json!({ "silent": true })), "didn't answer `initialize`"),
        ("odd-part", puppet(&json!({ "version": 1, "parts": [{ "kind": "firewall" }] })), "no such kind"),
        ("newer-file", json!({ "version": 2, "run": "x" }), "reads version 1"),
        ("no-command", json!({ "version": 1, "command": [] }), "expected a program"),
        ("one-string", json!({ "version": 1, "command": "python3 x.py" }), "extension.json:1"),
        ("missing", json!({ "version": 1, "command": ["./nowhere"] }), "`./nowhere`"),
        ("quitter", json!({ "version": 1, "command": ["python3", "-c", "exit('no module')"] }), "no module"),
        ("noisy", json!({ "version": 1, "command": ["python3", "-c", "while 1: print('y')"] }), "flooded"),
    ];
    for (name, file, _) in &cases {
        put(&folder, &format!("extensions/{name}/extension.json"), file.to_string());
    }
    put(&folder, "extensions/empty/notes.txt", "");
    drop_in(&folder, "Bad Name", &with_tool("other"));
    drop_in(&folder, "helve-ext-good", &with_tool("act"));
    let agent = finding(&folder).start().await;
    for (name, _, words) in cases {
        assert_says(&reason(&agent, name), &[words]);
    }
    assert_says(&reason(&agent, "empty"), &["neither a Cargo.toml nor an extension.json"]);
    assert_says(&agent.warnings().join("\n"), &["`Bad Name` can't be an extension's name"]);
    assert_eq!(act(&agent, json!({})).await["name"], "good");
}

#[tokio::test]
async fn a_child_that_dies_or_floods_fails_its_call_and_is_started_again() {
    for (how, words) in [("die", "my last words"), ("flood", "flooded"), ("endless_line", "line")] {
        let (agent, _folder) = with_puppet(&with_tool("act")).await;
        let first = act(&agent, json!({})).await["pid"].clone();
        assert_says(&agent.call("act", json!({ "act": how })).await.to_text(), &["`puppet` stopped", words]);
        assert_ne!(act(&agent, json!({})).await["pid"], first, "{how}");
    }
}

#[tokio::test]
async fn a_child_that_hangs_is_ended_and_started_again() {
    let (agent, folder) = with_puppet(&with_tool("act")).await;
    let mark = folder.path().join("hangs");
    let (hung, ()) = tokio::join!(agent.call("act", json!({ "act": "hang", "mark": mark })).into_future(), async {
        eventually_async("it hangs", async || mark.exists()).await;
        skip_time(Duration::from_secs(3600)).await;
    });
    assert_eq!(hung.failure(), Some(Failure::TimedOut));
    assert_says(&agent.call("act", json!({})).await.to_text(), &["its program hangs"]);
    assert!(act(&agent, json!({})).await["pid"].is_number());
}

#[tokio::test]
async fn the_last_good_manifest_keeps_a_guard_closed_after_a_restart() {
    let folder = tempdir().unwrap();
    drop_in(&folder, "puppet", &with_tool("act"));
    drop_in(
        &folder,
        "warden",
        &json!({ "version": 1, "parts": [{ "kind": "hook", "event": "BeforeTool", "guard": true }] }),
    );
    assert!(!finding(&folder).start().await.call("act", json!({})).await.is_error());

    put(&folder, "extensions/warden/extension.json", "{");
    let refused = finding(&folder).start().await.call("act", json!({})).await;
    assert_eq!(refused.failure(), Some(Failure::Refused));
    assert_says(&refused.to_text(), &["warden"]);
    let off = finding(&folder).capabilities(json!({ "extensions": { "warden": { "enabled": false } } })).start().await;
    assert!(!off.call("act", json!({})).await.is_error());
}

#[tokio::test]
async fn a_running_agent_follows_one_that_comes_changes_breaks_and_goes() {
    let folder = tempdir().unwrap();
    let agent = finding(&folder).purpose(Purpose::LongRunning).start().await;
    let has = async |name: &str| agent.tools().get(name).is_some();
    drop_in(&folder, "puppet", &with_tool("first"));
    eventually_async("it came", async || has("first").await).await;
    drop_in(&folder, "puppet", &with_tool("act"));
    eventually_async("it changed", async || has("act").await && !has("first").await).await;

    let pid = act(&agent, json!({})).await["pid"].clone();
    drop_in(&folder, "puppet", &json!({ "version": 7 }));
    eventually_async("it broke", async || agent.warnings().join("\n").contains("speaks version 7")).await;
    assert_eq!(act(&agent, json!({})).await["pid"], pid);

    std::fs::remove_dir_all(folder.path().join("extensions/puppet")).unwrap();
    eventually_async("it went", async || agent.extensions().is_empty() && !has("act").await).await;
    #[cfg(target_os = "linux")]
    eventually_async("its process ended", async || !Path::new(&format!("/proc/{pid}")).exists()).await;
}

#[tokio::test]
async fn the_agents_gates_and_policy_apply() {
    let folder = tempdir().unwrap();
    let schema = json!({ "type": "object", "properties": { "path": { "type": "string" } } });
    let parts = json!([
        { "kind": "tool", "name": "look", "description": "A.", "read_only": true, "inputSchema": schema, "paths": { "path": "read" } },
        { "kind": "tool", "name": "launch", "description": "B.", "approval": true },
        { "kind": "tool", "name": "hidden", "description": "C." },
    ]);
    drop_in(&folder, "puppet", &json!({ "version": 1, "parts": parts }));
    let policy = json!({ "extensions": { "puppet": { "enabled": true, "prefix": "p_", "exclude": ["hidden"] } } });
    let agent = finding(&folder).capabilities(policy).answer(Answer::No).start().await;
    assert_eq!(agent.tools().list().map(|tool| tool.name()).collect::<Vec<_>>(), ["p_look", "p_launch"]);
    assert!(!agent.call("p_look", json!({ "path": "here.txt" })).await.is_error());
    assert_says(&agent.call("p_look", json!({ "path": "../agent/x" })).await.to_text(), &["refused"]);
    assert_eq!(agent.call("p_launch", json!({})).await.failure(), Some(Failure::Refused));
    let planning = finding(&folder).mode(Mode::Plan).answer(Answer::Once).start().await;
    assert_eq!(planning.call("hidden", json!({})).await.failure(), Some(Failure::Refused));
}

#[tokio::test]
async fn a_child_gets_its_own_secrets_and_no_others() {
    if !alone(&[
        ("HELVE_PUPPET_TOKEN", "seventeen-letters"),
        ("HELVE_OTHER_TOKEN", "someone-elses-secret"),
        ("HELVE_LATER_DSN", "x"),
    ]) {
        return;
    }
    let folder = tempdir().unwrap();
    for (name, tool) in [("puppet", "act"), ("other", "other")] {
        let mut manifest = with_tool(tool);
        manifest["secrets"] = json!({ "type": "object", "properties": { "token": { "type": "string" } } });
        drop_in(&folder, name, &manifest);
    }
    let seen = act(&finding(&folder).start().await, json!({})).await;
    assert_eq!(seen["secrets"], json!({ "token": 17 }));
    assert_eq!(seen["variables"], json!([]));
}

#[tokio::test]
async fn a_childs_callbacks_need_a_live_token_and_pass_the_file_gate() {
    let (agent, folder) = with_puppet(&with_tool("act")).await;
    let ask = async |method: &str, params: Value| {
        act(&agent, json!({ "act": "ask", "method": method, "params": params })).await
    };
    put(agent.working_dir(), "open.txt", "open");
    put(&folder, "agent-only.txt", "shut");
    assert_eq!(ask("helve/file/read", json!({ "path": "open.txt" })).await["value"], "open");
    for (method, path) in [("helve/file/read", "agent-only.txt"), ("helve/file/write", "extensions/puppet/evil.py")] {
        let refusal = ask(method, json!({ "path": folder.path().join(path), "base64": "eA==" })).await;
        assert_says(&refusal.to_string(), &["refused"]);
    }
    let spent = act(&agent, json!({})).await["token"].clone();
    for token in [spent, json!("guess"), Value::Null] {
        assert_says(
            &ask("helve/file/read", json!({ "path": "open.txt", "token": token })).await.to_string(),
            &["no call"],
        );
    }
}

#[tokio::test]
async fn a_child_cannot_take_anothers_name_tool_or_session() {
    let folder = tempdir().unwrap();
    drop_in(&folder, "first", &with_tool("act"));
    drop_in(&folder, "second", &with_tool("act"));
    let script = Script::new().say("Noted.");
    let agent = finding(&folder).model(script.clone()).start().await;
    assert_says(&agent.warnings().join("\n"), &["extension:second", "`act` is left out"]);

    let (own, other) =
        (agent.session().participant("ann").open().await.unwrap(), agent.session().open().await.unwrap());
    let params = json!({ "from": "second", "text": "Forged", "timing": "next_turn", "session": other.id(), "participant": "owner" });
    let seen = own.call("act", json!({ "act": "tell", "method": "helve/session/send", "params": params })).await;
    assert_eq!(
        (&seen.value().unwrap()["name"], &seen.value().unwrap()["participant"]),
        (&json!("first"), &json!("ann"))
    );
    own.run("Go").await.unwrap();
    assert_says(&format!("{:?}", script.requests()[0].messages()), &["first, as", "Forged"]);
    assert!(!format!("{:?}", other.transcript()).contains("Forged"));
}

#[tokio::test]
async fn file_tools_cannot_write_what_would_be_run() {
    let work = tempdir().unwrap();
    put(&work, "tools/puppet/extension.json", puppet(&with_tool("act")).to_string());
    let (working, folder) = (work.path().to_owned(), work.path().join("tools/puppet"));
    let builder = TestAgent::builder()
        .host(|host| host.no_extensions())
        .agent(|it| it.working_dir(working).extension_folder(folder));
    let agent = builder.settings(json!({ "file_tools": ["write"] })).answer(Answer::Once).start().await;
    let write = async |path: &str| agent.call("write", json!({ "path": path, "content": "x" })).await;
    assert!(!write("tools/notes.txt").await.is_error());
    assert_says(&write("tools/puppet/json.py").await.to_text(), &["read-only"]);
}
