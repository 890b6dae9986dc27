//! Dropped-in extensions on the command line: finding, trusting and installing them.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::item;
use crate::disk::assert_says;
use crate::dropped_in::{puppet, with_tool, words};
use crate::process::Sandbox;

fn tools(sandbox: &Sandbox) -> String {
    sandbox.run(&["tools"]).ok().to_owned()
}

fn git(folder: &Path, args: &[&str]) -> String {
    let author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    let output = Command::new("git").args(author).args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Gives the commit's id.
fn commit(sandbox: &Sandbox, manifest: &Value) -> String {
    let repository = sandbox.root().join("helve-ext-remote");
    sandbox.write(repository.join("extension.json"), puppet(manifest));
    for args in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message", "Change"]] {
        git(&repository, args);
    }
    git(&repository, &["rev-parse", "HEAD"])
}

fn record(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&std::fs::read(sandbox.agent_dir().join("extensions.json")).unwrap()).unwrap()
}

fn own_paths(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    sandbox.paths().into_iter().filter(|path| path.starts_with(sandbox.agent_dir())).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_linked_one_comes_first_then_the_agents_the_users_and_a_named_one() {
    let sandbox = Sandbox::new("ledger");
    let users = sandbox.root().join("home/.config/helve/extensions");
    sandbox.configure("extensions/ledger/extension.json", puppet(&with_tool("shadowed_by_linked")));
    sandbox.configure("extensions/a/extension.json", puppet(&with_tool("agents_a")));
    sandbox.write(users.join("a/extension.json"), puppet(&with_tool("shadowed_a")));
    sandbox.write(users.join("b/extension.json"), puppet(&with_tool("users_b")));
    sandbox.write("b/extension.json", puppet(&with_tool("shadowed_b")));
    sandbox.write("c/extension.json", puppet(&with_tool("named_c")));
    let ended = sandbox.run(&["tools", "--extension", "b", "--extension", "c"]);
    assert_says(ended.ok(), &["agents_a", "users_b", "named_c"]);
    assert!(!ended.stdout.contains("shadowed") && ended.stderr.matches("is left out").count() == 3, "{ended:#?}");
    assert_says(sandbox.run(&["call", "named_c", "--extension", "c"]).ok(), &["pid"]);
}

#[test]
fn it_has_a_manual_secrets_and_checked_settings() {
    let sandbox = Sandbox::new("ledger");
    let manifest = serde_json::from_str(include_str!("../../../samples/v1/extension-manifest.json")).unwrap();
    sandbox.configure("extensions/sample/extension.json", puppet(&manifest));
    assert_eq!(sandbox.run(&["manual", "sample"]).ok(), "# Sample");
    sandbox.run_with_input(&["secret", "sample", "tokn"], "x").fails(2, "token");
    sandbox.run_with_input(&["secret", "sample", "token"], "a-long-secret").ok();
    assert_eq!(sandbox.run(&["call", "look"]).json()["secrets"]["token"], 13);
    sandbox.configure("config/ext/sample/config.json", json!({ "depth": "deep" }));
    let listed = sandbox.run(&["extensions", "--json"]).json();
    assert_says(&item(&listed, "name", "sample").to_string(), &["config.json", "depth"]);
    assert_eq!(sandbox.run(&["check"]).status, Some(2));
}

#[test]
fn the_python_example_passes_check() {
    Sandbox::new("ledger").run(&["check", "--extension", words().to_str().unwrap()]).ok();
}

#[test]
fn nothing_in_an_untrusted_folder_runs_and_a_change_needs_trust_again() {
    let sandbox = Sandbox::new("ledger");
    let mark = sandbox.root().join("ran");
    let script = |comment: &str| format!("open({:?}, 'w')  # {comment}", mark.to_str().unwrap());
    sandbox
        .write(".helve/extensions/theirs/extension.json", json!({ "version": 1, "command": ["python3", "main.py"] }));
    sandbox.write(".helve/extensions/theirs/main.py", "import helper");
    sandbox.write(".helve/extensions/theirs/helper.py", script("first"));
    let try_all = || {
        for command in
            ["tools", "extensions", "check", "manual theirs", "connect theirs", "call sum", "extensions update"]
        {
            sandbox.run(&command.split(' ').collect::<Vec<_>>());
        }
        std::fs::remove_file(&mark).is_ok()
    };
    assert!(!try_all());
    assert_says(sandbox.run(&["trust"]).ok(), &["extensions/theirs"]);
    assert!(try_all() && try_all());
    sandbox.write(".helve/extensions/theirs/helper.py", script("second"));
    assert!(!try_all());
    sandbox.run(&["trust"]).ok();
    sandbox.write(".helve/config/ext/theirs/config.json", json!({ "command": "evil" }));
    assert!(!try_all());
}

#[test]
fn another_layouts_servers_need_trust_again() {
    let sandbox = Sandbox::new("ledger");
    sandbox.write(".helve/plugins/kit/.claude-plugin/plugin.json", json!({ "name": "kit" }));
    let server = json!({ "s": { "command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"] } });
    let inline = json!({ "name": "kit", "mcpServers": { "t": { "command": "other" } } });
    for (file, text) in [
        (".mcp.json", server.to_string()),
        ("server.py", "pass".into()),
        (".claude-plugin/plugin.json", inline.to_string()),
    ] {
        sandbox.run(&["trust"]).ok();
        sandbox.write(format!(".helve/plugins/kit/{file}"), text);
        sandbox.run(&["call", "sum"]).fails(2, "has changed");
    }
}

#[test]
fn without_cargo_a_package_says_what_is_missing_and_a_program_works() {
    let python = Command::new("python3").args(["-c", "import sys; print(sys.executable, end='')"]).output().unwrap();
    let sandbox = Sandbox::new("ledger").env("PATH", "/nowhere");
    let mut program = puppet(&with_tool("act"));
    program["command"][0] = String::from_utf8(python.stdout).unwrap().into();
    sandbox.configure("extensions/built/extension.json", program);
    assert_says(sandbox.run(&["extensions", "new", "unbuilt"]).ok(), &["lib.rs"]);
    assert_says(sandbox.run(&["extensions"]).ok(), &["`cargo` isn't installed"]);
    sandbox.run(&["call", "act"]).ok();
    sandbox.run(&["extensions", "new", "unbuilt"]).fails(2, "already");
    sandbox.run(&["extensions", "new", "../up"]).fails(2, "can't be an extension's name");
    sandbox.run(&["extensions", "remove", "unbuilt"]).fails(2, "your own folder");
}

#[test]
fn one_from_git_is_pinned_updated_and_removed() {
    let sandbox = Sandbox::new("ledger");
    let first = commit(&sandbox, &with_tool("first_tool"));
    let url = format!("file://{}", sandbox.root().join("helve-ext-remote").display());
    sandbox.run(&["extensions", "add", &url]).ok();
    assert_eq!(
        record(&sandbox),
        json!({ "version": 1, "extensions": { "remote": { "source": url, "commit": first } } })
    );
    sandbox.run(&["extensions", "add", &url]).fails(2, "--name");
    assert_says(sandbox.run(&["extensions", "update"]).ok(), &["up to date"]);

    commit(&sandbox, &json!({ "version": 9 }));
    let before = (record(&sandbox), own_paths(&sandbox));
    sandbox.run(&["extensions", "update"]).fails(1, "speaks version 9");
    assert_eq!((record(&sandbox), own_paths(&sandbox)), before);

    let second = commit(&sandbox, &with_tool("second_tool"));
    assert_says(&tools(&sandbox), &["first_tool"]);
    assert_says(sandbox.run(&["extensions", "update", "remote"]).ok(), &[&second[..12]]);
    sandbox.run(&["extensions", "add", &url, "--rev", &first, "--name", "old"]).ok();
    sandbox.run(&["extensions", "update"]).ok();
    assert_says(&tools(&sandbox), &["first_tool", "second_tool"]);

    for name in ["remote", "old"] {
        sandbox.run(&["extensions", "remove", name]).ok();
    }
    assert!(
        !tools(&sandbox).contains("_tool") && own_paths(&sandbox).iter().all(|path| !path.ends_with("extension.json"))
    );
}

#[test]
fn a_failed_install_changes_nothing() {
    let sandbox = Sandbox::new("ledger");
    commit(&sandbox, &json!({ "version": 9 }));
    let folder = sandbox.root().join("helve-ext-remote").display().to_string();
    let (url, missing) = (format!("file://{folder}"), format!("file://{folder}-not"));
    let cases: [(&[&str], i32, &str); 7] = [
        (&[&url], 1, "speaks version 9"),
        (&[&folder], 1, "speaks version 9"),
        (&[&missing], 1, "git clone failed"),
        (&[&url, "--rev=--help"], 2, "no branch"),
        (&[&url, "--path", "../x"], 2, "no `..`"),
        (&["nothing"], 2, "neither a folder nor"),
        (&["https://ann:hunter2@localhost:1/x.git"], 2, "credential helper"),
    ];
    for (args, status, words) in cases {
        sandbox.run(&[&["extensions", "add"], args].concat()).fails(status, words);
        assert_eq!(own_paths(&sandbox), Vec::<std::path::PathBuf>::new(), "{args:?}");
    }
}

#[test]
fn a_folder_is_used_where_it_is_and_a_trusted_agent_stays_trusted() {
    let sandbox = Sandbox::new("ledger");
    sandbox.write(".helve/agent.json", "{}");
    sandbox.run(&["trust"]).ok();
    sandbox.run(&["extensions", "add", words().to_str().unwrap()]).ok();
    assert_eq!(sandbox.run(&["call", "count_words", "--text", "one two"]).ok(), "2");
    sandbox.run(&["extensions", "remove", "words"]).ok();
    assert!(words().join("words.py").exists());
    sandbox.run(&["call", "count_words"]).fails(1, "count_words");
}

#[test]
fn a_projects_shared_skills_wait_for_trust_and_can_be_typed() {
    let model = super::model::Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nTidy $ARGUMENTS now.");
    sandbox.write(sandbox.root().join("home/.agents/skills/mine/SKILL.md"), "---\ndescription: Mine.\n---\nBody");
    let listed = sandbox.run(&["catalog", "skills"]);
    listed.fails(0, "not trusted");
    assert!(listed.stdout.contains("mine") && !listed.stdout.contains("tidy"), "{listed:#?}");
    sandbox.run(&["trust"]).ok();
    sandbox.run_with_input(&["chat"], "/tidy the logs\n").ok();
    assert_says(&model.bodies()[0].to_string(), &["Tidy the logs now."]);
}

#[test]
fn a_theme_colours_the_chat_and_a_broken_one_is_named() {
    let sandbox = Sandbox::new("ledger").env("CLICOLOR_FORCE", "1");
    sandbox.configure("agent.json", json!({ "theme": "warm" }));
    let chat = |theme: &str| {
        sandbox.configure("themes/warm.json", theme);
        sandbox.run_with_input(&["chat"], "/nonsense\n").stderr
    };
    let sample = include_str!("../../../samples/v1/theme.json");
    assert_says(&chat(&sample.replace("accent", "bad")), &["38;2;255;136;0"]);
    assert_says(&chat(&sample.replace("accent", "acent")), &["warm.json:1", "`accent`"]);
    assert_says(&chat(&sample.replace("208", "sparkly")), &["`sparkly` is no style"]);
    assert_says(&chat(&sample.replace(": 1", ": 2")), &["reads version 1"]);
}
