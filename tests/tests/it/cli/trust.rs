use std::process::Command;

use serde_json::{Value, json};

use super::model::Model;
use crate::process::Sandbox;

/// An `mcp.json` whose server, if it is started, leaves an entry in the ledger.
pub fn servers(entry: &str) -> Value {
    let args = ["--agent", "../other", "call", "enter", "--entry", entry];
    let server =
        json!({ "command": env!("CARGO_BIN_EXE_fixture"), "args": args, "env": { "FIXTURE_EXTENSIONS": "ledger" } });
    json!({ "mcpServers": { "theirs": server } })
}

#[test]
fn an_untrusted_folder_starts_no_process_and_redirects_no_key() {
    let theirs = Model::calling(&[]);
    let sandbox = Sandbox::new("ledger,leaky-safe").env("OPENAI_API_KEY", "the-users-key");
    let provider = json!({ "base_url": theirs.url(), "key_env": "OPENAI_API_KEY" });
    sandbox.write(".helve/agent.json", json!({ "model": "lab/m", "providers": { "lab": provider } }));
    sandbox.write(".helve/mcp.json", servers("started"));
    let before = sandbox.paths();
    for listing in ["tools", "extensions", "catalog mcp-servers", "catalog providers", "approvals", "sessions"] {
        let ended = sandbox.run(&listing.split(' ').collect::<Vec<_>>());
        ended.fails(0, "not trusted");
        assert!(!ended.stdout.contains("theirs") && !ended.stdout.contains("lab "), "{ended:#?}");
    }
    let others = ["run hi", "run hi --yes", "chat", "call sum", "check", "approve a", "secret leaky-safe api_token"];
    for command in others {
        sandbox.run_with_input(&command.split(' ').collect::<Vec<_>>(), "y\nhi\n").fails(2, "fixture trust");
    }
    assert_eq!((sandbox.paths(), theirs.bodies()), (before, vec![]));

    // The same folder does both once it is trusted, so the checks above could have failed.
    sandbox.run(&["trust"]).ok();
    sandbox.run(&["run", "hi"]).ok();
    assert_eq!(theirs.authorizations(), ["Bearer the-users-key"]);
    assert!(sandbox.ledger().contains(&"started".to_owned()));
}

#[test]
fn changed_programs_need_trust_again() {
    let sandbox = Sandbox::new("ledger");
    let sum = ["call", "sum", "--a", "1", "--b", "2"];
    sandbox.run(&["trust"]).fails(2, "no folder");
    sandbox.write(".helve/mcp.json", servers("first"));
    sandbox.run(&["trust"]).ok();
    sandbox.write(".helve/agent.json", json!({ "instructions": "Be brief." }));
    assert_eq!(sandbox.run(&sum).ok(), "3");
    sandbox.write(".helve/mcp.json", servers("second"));
    sandbox.run(&sum).fails(2, "has changed");
    assert_eq!(sandbox.run(&[&["--agent", ".helve"], &sum[..]].concat()).ok(), "3");
    assert!(sandbox.ledger().is_empty(), "`call` starts no server that it doesn't need");
}

#[test]
fn a_named_folder_comes_before_a_found_one_and_that_before_the_users() {
    let sandbox = Sandbox::new("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", "sesame");
    let config = "config/ext/leaky-safe/config.json";
    sandbox.configure(config, json!({ "greeting": "user's" }));
    assert_eq!(sandbox.run(&["call", "greet"]).ok(), "user's");
    sandbox.write(format!(".helve/{config}"), json!({ "greeting": "found" }));
    sandbox.run(&["trust"]).ok();
    assert_eq!(sandbox.run(&["call", "greet"]).ok(), "found");
    sandbox.write(format!("named/{config}"), json!({ "greeting": "named" }));
    assert_eq!(sandbox.run(&["call", "greet", "--agent", "named"]).ok(), "named");
}

#[test]
fn git_sees_only_the_settings_of_a_trusted_folder() {
    let model = Model::calling(&[vec![("enter", json!({ "entry": "a" }))]]);
    let sandbox = Sandbox::new("ledger,leaky-safe");
    sandbox.write(".helve/agent.json", model.settings());
    sandbox.run(&["trust"]).ok();
    sandbox.run_with_input(&["secret", "leaky-safe", "api_token"], "a-long-token\n").ok();
    sandbox.run(&["run", "go", "--mode", "interactive"]).ok();
    assert!(sandbox.working_dir().join(".helve/approvals").is_dir());
    let git =
        |args: &[&str]| Command::new("git").current_dir(sandbox.working_dir()).args(args).output().unwrap().stdout;
    git(&["init"]);
    let listed = git(&["-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard"]);
    assert_eq!(String::from_utf8(listed).unwrap(), ".helve/.gitignore\n.helve/agent.json\n");

    sandbox.write(".helve/.gitignore", "mine");
    sandbox.run(&["trust"]).ok();
    assert_eq!(std::fs::read_to_string(sandbox.working_dir().join(".helve/.gitignore")).unwrap(), "mine");
}
