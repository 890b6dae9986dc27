use serde_json::json;

use super::item;
use crate::process::Sandbox;

const KINDS: &str = "tools commands instructions skills profiles sub-agents providers accounts models mcp-servers";

#[test]
fn tools_are_listed_with_schemas_and_origins() {
    let sandbox = Sandbox::new("ledger");
    let tools = sandbox.run(&["tools", "--json"]).json();
    let sum = item(&tools, "name", "sum");
    assert_eq!(sum["description"], "Adds two integers.");
    assert_eq!(sum["inputSchema"]["required"], json!(["a", "b"]));
    assert_eq!((&sum["annotations"]["readOnlyHint"], &sum["origin"]), (&json!(true), &json!("extension:ledger")));
    let strict = sandbox.run(&["tools", "--json", "--dialect", "openai-strict"]).json();
    assert_eq!(item(&strict, "name", "repeat")["inputSchema"]["required"], json!(["text", "times"]));
    assert!(sandbox.run(&["tools"]).ok().lines().any(|line| line.starts_with("sum ") && line.ends_with("integers.")));
    sandbox.run(&["tools", "--dialect", "latin"]).fails(2, "llama-cpp");
}

#[test]
fn a_command_that_only_reads_creates_nothing() {
    let sandbox = Sandbox::new("ledger,leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", "sesame");
    for listing in ["tools", "extensions", "approvals", "sessions", "--help", "--version"] {
        sandbox.run(&[listing]).ok();
        sandbox.run(&["--agent", "named", listing]).ok();
    }
    for kind in KINDS.split(' ') {
        assert!(sandbox.run(&["catalog", kind, "--json"]).json().is_array());
    }
    assert!(sandbox.run(&["check"]).stdout.contains("tool `mirror` under"));
    sandbox.run(&["sessions", "show", "none"]).fails(2, "none");
    assert_eq!(sandbox.paths(), [] as [std::path::PathBuf; 0]);
}

#[test]
fn an_inactive_extension_has_its_reason_and_fails_the_check() {
    let sandbox = Sandbox::new("ledger,leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", "sesame");
    sandbox.configure("config/ext/leaky-safe/config.json", "{\n  \"greeting\": [5]\n}");
    let extensions = sandbox.run(&["extensions", "--json"]).json();
    assert_eq!(item(&extensions, "name", "ledger")["active"], true);
    let safe = item(&extensions, "name", "leaky-safe");
    let reason = safe["reason"].as_str().unwrap();
    assert!(safe["active"] == false && reason.contains("config.json:2") && reason.contains("greeting"), "{safe}");
    let checked = sandbox.run(&["check"]);
    checked.fails(2, "fault");
    assert_eq!(checked.stdout.matches("config.json:2").count(), 1, "{checked:#?}");
    assert_eq!(sandbox.run(&["call", "sum", "--a", "1", "--b", "1"]).ok(), "2");
}

#[test]
fn wrong_configuration_is_status_two() {
    let sandbox = Sandbox::new("ledger");
    sandbox.write("file", "");
    sandbox.run(&["tools", "--agent", "file"]).fails(2, "a folder is needed");
    sandbox.run(&["catalog", "toys"]).fails(2, "sub-agents");
    sandbox.run(&["manual", "leger"]).fails(2, "ledger");
    sandbox.run(&["run", "hello"]).fails(2, "--model");
    sandbox.run(&["run", " "]).fails(2, "empty");
    sandbox.configure("agent.json", "{\n\"mode\": }");
    sandbox.run(&["tools"]).fails(2, "agent.json:2");
}

#[test]
fn catalogs_show_provenance_and_the_status_of_servers() {
    let sandbox = Sandbox::new("ledger");
    sandbox.configure("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies logs.\n---\nRotate them.");
    let server = json!({ "command": "./no-such-program", "args": ["--key", "hunter2"], "env": { "KEY": "hunter2" } });
    sandbox.configure("mcp.json", json!({ "mcpServers": { "gone": server } }));
    assert_eq!(item(&sandbox.run(&["catalog", "skills", "--json"]).json(), "id", "tidy")["origin"], "settings");
    assert!(sandbox.run(&["catalog", "commands"]).ok().contains("extension:ledger"));
    assert_eq!(item(&sandbox.run(&["catalog", "providers", "--json"]).json(), "id", "anthropic")["active"], false);
    let servers = sandbox.run(&["catalog", "mcp-servers", "--json"]);
    assert_eq!(item(&servers.json(), "id", "gone")["status"], "failed");
    assert!(!servers.stdout.contains("hunter2"));
    sandbox.run(&["tools"]).fails(0, "`gone`");
    let checked = sandbox.run(&["check"]);
    assert!(checked.status == Some(1) && checked.stdout.contains("fault: the MCP server `gone`"), "{checked:#?}");
}

#[test]
fn completions_know_the_binary_its_subcommands_and_values() {
    let sandbox = Sandbox::new("ledger");
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.run(&["completions", shell]);
        assert!(["fixture", "approvals", "autonomous"].iter().all(|word| script.ok().contains(word)), "{shell}");
    }
    sandbox.run(&["completions", "cmd"]).fails(2, "powershell");
}

#[test]
fn check_gives_each_warning_once() {
    let sandbox = Sandbox::new("ledger");
    sandbox.configure("agent.json", r#"{"profile": "absent", "modle": 1}"#);
    let checked = sandbox.run(&["check"]);
    let all = format!("{}{}", checked.stdout, checked.stderr);
    assert_eq!([all.matches("`absent`").count(), all.matches("`modle`").count()], [1, 1], "{checked:#?}");
}

#[test]
fn a_time_that_is_no_time_gets_an_example() {
    let sandbox = Sandbox::new("ledger");
    for wrong in ["30", "\"30\"", "\"soon\"", "true"] {
        sandbox.configure("agent.json", format!("{{\"limits\": {{\n\"call_time\": {wrong}}}}}"));
        let listed = sandbox.run(&["tools"]);
        listed.fails(2, "agent.json:2");
        listed.fails(2, "\"30s\"");
    }
}

#[test]
fn check_finds_names_that_name_nothing() {
    let report = Sandbox::new("schema-faults").run(&["check"]).stdout;
    let expected = [
        "fault: tool `misspelt`: in `Drop {which.nmae}`, there is no field `nmae`; did you mean `name`?",
        "fault: tool `misspelt`: in `needs`, there is no secret `tokn`",
        "fault: command `/tools`",
        "warning: a hook of `schema-faults` never runs, as there is no tool `overdrwan`; did you mean `overdrawn`?",
    ];
    crate::disk::assert_says(&report, &expected);
    assert_eq!([report.matches("no field").count(), report.matches("never runs").count()], [1, 1], "{report}");
}

#[test]
fn check_notes_each_path_that_skips_the_file_gate_and_still_passes() {
    let checked = Sandbox::new("plain-paths").run(&["check"]);
    let noted = checked.ok().lines().filter(|line| line.contains("skips the file gate"));
    let noted: Vec<_> = noted.filter_map(|line| line.strip_prefix("note: tool ")?.split('`').nth(3)).collect();
    assert_eq!(noted, ["owned", "lent", "optional", "list", "slice", "aliased"]);
}

#[test]
fn help_shows_the_forms_of_an_enum() {
    let help = Sandbox::new("schema-faults").run(&["call", "misspelt", "--help"]);
    crate::disk::assert_says(help.ok(), &[r#"kind: "numbered""#, r#"kind: "named""#]);
}
