//! What trust in a folder covers, and how it is stored.
#![cfg(unix)]

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use crate::process::{Running, Sandbox, eventually};

const CONFIG: &str = ".helve/config/ext/commanded/config.json";

fn is_trusted(sandbox: &Sandbox) -> bool {
    let ended = sandbox.run(&["extensions"]);
    ended.ok();
    !ended.stderr.contains("not trusted")
}

fn record(sandbox: &Sandbox) -> PathBuf {
    sandbox.paths().into_iter().find(|path| path.parent().unwrap().ends_with("helve/trust")).unwrap()
}

#[test]
fn trust_lapses_when_a_program_or_provider_changes_and_not_otherwise() {
    let sandbox = Sandbox::new("commanded");
    let servers = r#"{"mcpServers": {"a": {"type": "stdio", "command": "./serve"}}}"#;
    let padded = |program: &str| format!("{{\"command\": [\"{program}\"]}}{}", " ".repeat(1 << 20));
    let changes = [
        (".helve/agent.json", r#"{"limits": {"settings_bytes": 9000000}}"#, true),
        (".helve/mcp.json", r#"{"mcpServers": {"a": {"command": "x", "args": []}}}"#, false),
        (".helve/mcp.json", "// tidied\r\n{\"mcpServers\": {\"a\": {\"args\": [], \"command\": \"x\",}}}", true),
        (".helve/skills/a/SKILL.md", "---\ndescription: x\n---\n", true),
        (".helve/plugins/kit/mcp.json", servers, false),
        (".helve/plugins/kit/serve", "#!/bin/sh", false),
        (".helve/plugins/kit/README.md", "About", true),
        (CONFIG, r#"{"title": "a"}"#, true),
        (CONFIG, &padded("a"), false),
        (CONFIG, &padded("b"), false),
        (".helve/capabilities.json", r#"{"extensions": {"commanded": {"config": {"command": ["c"]}}}}"#, false),
        (".helve/agent.json", r#"{"permissions": {"allow": ["*"]}}"#, false),
        (".helve/agent.json", r#"{"providers": {"openai": {"base_url": "http://127.0.0.1:1"}}}"#, false),
    ];
    sandbox.write(".helve/agent.json", "{}");
    for (file, text, stays) in changes {
        sandbox.run(&["trust"]).ok();
        sandbox.write(file, text);
        assert_eq!(is_trusted(&sandbox), stays, "{file}: {}", text.trim());
    }
}

#[test]
fn a_record_of_version_1_is_honoured_and_one_that_cannot_be_read_is_not() {
    let sandbox = Sandbox::new("commanded");
    sandbox.write(".helve/mcp.json", r#"{"mcpServers": {}}"#);
    sandbox.run(&["trust"]).ok();
    let sample = r#"{
      "version": 1,
      "folder": "/home/me/project/.helve",
      "fingerprint": "d0f4fc34a5747b37b80a3336fdb3c8fabab04d7c052baf063acfc049348f52c2"
    }"#;
    for (text, holds) in [(sample, true), (&sample.replace(": 1,", ": 2,"), false), ("{", false)] {
        sandbox.write(record(&sandbox), text);
        assert_eq!(is_trusted(&sandbox), holds, "{text}");
    }
}

#[test]
fn file_tools_cannot_reach_the_record_even_from_the_home_folder() {
    let sandbox = Sandbox::new("commanded");
    sandbox.write(".helve/agent.json", json!({ "file_tools": ["read"] }));
    sandbox.run(&["trust"]).ok();
    let (agent, path) = (sandbox.working_dir().join(".helve"), record(&sandbox));
    let mut read = sandbox.command(&["--agent", agent.to_str().unwrap(), "call", "read", "--path"]);
    Running::of(read.arg(path).current_dir(sandbox.root())).finish().fails(1, "out of reach");
}

#[test]
fn a_running_agent_starts_no_program_that_was_added_since_it_was_trusted() {
    let sandbox = Sandbox::new("commanded");
    sandbox.write(".helve/mcp.json", "{}");
    sandbox.run(&["trust"]).ok();
    let log = sandbox.root().join("log");
    let file = std::fs::File::create(&log).unwrap();
    let mut chat = Running::of(sandbox.command(&["chat"]).stdout(file.try_clone().unwrap()).stderr(file));
    let mut comes_to_say = |words: &str| {
        let said = || std::fs::read_to_string(&log).unwrap();
        let is_said = eventually(|| {
            writeln!(chat.child().stdin.as_mut().unwrap(), "/call commanded_settings").unwrap();
            said().contains(words)
        });
        assert!(is_said, "{words}: {}", said());
    };
    comes_to_say("None None");
    sandbox.write(".helve/mcp.json", "{");
    comes_to_say("mcp.json:1:1");
    sandbox.write(".helve/mcp.json", json!({ "mcpServers": { "new": { "command": "touch", "args": ["started"] } } }));
    comes_to_say("run `trust`");
    writeln!(chat.child().stdin.as_mut().unwrap(), "/tools").unwrap();
    chat.finish();
    assert!(!sandbox.working_dir().join("started").exists());
}
