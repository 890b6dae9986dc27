use serde_json::json;

use super::model::Model;
use crate::process::Sandbox;

const MARKER: &str = "marker-7f3a9c51e2";
const FILE: &str = "config/ext/leaky-safe/secrets.json";

#[test]
fn a_secret_is_stored_privately_and_then_used() {
    let sandbox = Sandbox::new("leaky-safe");
    sandbox.run(&["connect", "leaky-safe"]).fails(2, "api_token");
    sandbox.run_with_input(&["secret", "leaky-safe", "api_token"], "expired\r\n").ok();
    let refused = sandbox.run(&["connect", "leaky-safe"]);
    assert_eq!((refused.status, refused.stdout.trim()), (Some(1), "not ok: the token is too old"));
    sandbox.run_with_input(&["secret", "leaky-safe", "api_token"], format!("{MARKER}\n")).ok();
    assert!(sandbox.run(&["connect", "leaky-safe"]).ok().ends_with("drawer  D1  Top drawer"));
    assert_eq!(sandbox.run(&["connect", "leaky-safe", "--json"]).json()["items"][0]["id"], "D1");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(sandbox.agent_dir().join(FILE).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_mistaken_secret_overwrites_nothing() {
    let sandbox = Sandbox::new("ledger,leaky-safe");
    sandbox.configure(FILE, "{ damaged");
    sandbox.run_with_input(&["secret", "leaky", "api_token"], "x").fails(2, "leaky-safe");
    sandbox.run_with_input(&["secret", "leaky-safe", "token"], "x").fails(2, "api_token");
    sandbox.run_with_input(&["secret", "ledger", "token"], "x").fails(2, "no secrets");
    sandbox.run_with_input(&["secret", "leaky-safe", "api_token"], "\n").fails(2, "empty");
    sandbox.run_with_input(&["secret", "leaky-safe", "api_token"], "x").fails(2, "secrets.json");
    let as_argument = sandbox.run(&["secret", "leaky-safe", "api_token", MARKER]);
    as_argument.fails(2, "stdin");
    assert!(!as_argument.stderr.contains(MARKER));
    assert_eq!(std::fs::read_to_string(sandbox.agent_dir().join(FILE)).unwrap(), "{ damaged");
}

#[test]
fn a_marker_secret_appears_nowhere() {
    let ways = ["result", "error", "panic", "thread", "log", "progress", "notice"];
    let model = Model::calling(&[ways.map(|by| ("leak", json!({ "by": by }))).into()]);
    let sandbox = model.sandbox("leaky-safe").env("HELVE_LOG", "trace").env("RUST_BACKTRACE", "1");
    sandbox.configure(FILE, json!({ "api_token": MARKER }));
    let mut seen = String::new();
    for by in ways {
        let ended = sandbox.run(&["call", "leak", "--by", by]);
        assert!(format!("{ended:?}").contains("[helve:redacted]"), "{ended:#?}");
        seen += &format!("{ended:?}");
    }
    assert!(seen.contains("warning: [leaky-safe] using [helve:redacted] token=[helve:redacted]"), "{seen}");
    let ran = sandbox.run(&["run", "go", "--json", "--session", "s"]);
    assert_eq!(ran.ok().matches("\"call_end\"").count(), ways.len());
    seen += &format!("{ran:?}{:?}", sandbox.run_with_input(&[], "go\n/call leak --by notice\n/context\n"));
    for words in ["connect leaky-safe", "extensions --json", "tools --json", "check", "sessions show s --json"] {
        seen += &format!("{:?}", sandbox.run(&words.split(' ').collect::<Vec<_>>()));
    }
    for damaged in [format!("{{\"api_token\": \"{MARKER}"), format!("{{\"api_token\": [\"{MARKER}\"]}}"), MARKER.into()]
    {
        sandbox.configure(FILE, damaged);
        let ended = sandbox.run(&["extensions"]);
        assert!(ended.ok().contains("secrets.json"), "{ended:#?}");
        seen += &format!("{ended:?}{:?}", sandbox.run(&["connect", "leaky-safe"]));
    }
    for path in sandbox.paths().iter().filter(|path| path.is_file() && !path.ends_with(FILE)) {
        seen += &std::fs::read_to_string(path).unwrap();
    }
    seen += &format!("{:?}", model.bodies());
    assert_eq!(seen.find(MARKER).map(|at| &seen[seen.floor_char_boundary(at.saturating_sub(300))..at]), None);
}

#[test]
fn secrets_and_keys_are_used_but_leave_the_environment() {
    let model = Model::calling(&[]);
    let sandbox = Sandbox::new("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", MARKER).env("HELVE_OTHER", "kept");
    let sandbox = sandbox.env("ANTHROPIC_API_KEY", "key-of-anthropic").env("OPENAI_API_KEY", "key-of-openai");
    let names = sandbox.run(&["call", "inheritance"]);
    assert!(names.ok().contains("HELVE_OTHER") && !names.stdout.contains("_API_"), "{names:#?}");
    assert_eq!(sandbox.run(&["call", "leak", "--by", "result"]).ok(), "the token is [helve:redacted]");
    let provider = json!({ "base_url": model.url(), "key_env": "OPENAI_API_KEY" });
    sandbox.configure("agent.json", json!({ "model": "lab/m", "providers": { "lab": provider } }));
    sandbox.run(&["run", "hello"]).ok();
    assert_eq!(model.authorizations(), ["Bearer key-of-openai"]);
}
