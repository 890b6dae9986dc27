//! `run --attach`, `run --schema` and `check --model`.

use helve_vendors::{KEY, Mock, Seen, Turn, Vendor, pdf, png};
use serde_json::json;

use super::model::Model;
use crate::process::Sandbox;

fn sandbox(mock: &Mock) -> Sandbox {
    let sandbox = Sandbox::new("ledger").env("ANTHROPIC_API_KEY", KEY).env("ANTHROPIC_BASE_URL", &mock.url());
    sandbox.configure("agent.json", json!({"model": "anthropic/alder"}));
    sandbox
}

fn counting(seen: &Seen) -> Turn {
    Turn::say(&format!("{} {} {}", seen.images, seen.documents, seen.texts.concat()))
}

#[test]
fn files_are_attached_by_what_they_hold() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, counting);
    let sandbox = sandbox(&mock);
    let files = [
        ("shot.dat", png(4, 4)),
        ("menu", pdf()),
        ("old.txt", b"Gr\xf6\xdfe: \x84Fu\xdf\x93 und M\xfcller".to_vec()),
        ("a.out", b"\x7fELF\0".to_vec()),
    ];
    for (name, bytes) in files {
        std::fs::write(sandbox.working_dir().join(name), bytes).unwrap();
    }
    let attached = ["run", "Look.", "--attach", "shot.dat", "--attach", "menu", "--attach", "old.txt", "--attach", "-"];
    let ended = sandbox.run_with_input(&attached, "piped");
    for part in ["1 1 Look.", "[Attached file old.txt]\nGröße: „Fuß“", "[Attached file stdin]\npiped"] {
        assert!(ended.ok().contains(part), "{ended:#?}");
    }
    sandbox.run(&["run", "Look.", "--attach", "a.out"]).fails(2, "`a.out` can't be attached: it is not a PNG");
    sandbox.run(&["run", "Look.", "--attach", "gone.png"]).fails(2, "`gone.png` can't be attached");
    sandbox.run(&["run", "-", "--attach", "-"]).fails(2, "only once");
    assert_eq!(sandbox.run(&["sessions", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn with_a_schema_stdout_is_the_json_alone() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, |seen| match seen.texts.len() {
        1 => Turn::say("Let me think about that."),
        _ => Turn::say(r#"{"city": "Oslo\u001b[2J"}"#),
    });
    let sandbox = sandbox(&mock);
    sandbox.write(
        "city.json",
        "\u{feff}// A place.\r\n{\"type\": \"object\", \"properties\": {\"city\": {\"type\": \"string\"}},}",
    );
    assert_eq!(sandbox.run(&["run", "Where?", "--schema", "city.json"]).json(), json!({"city": "Oslo\u{1b}[2J"}));
    let events = sandbox.run(&["run", "Where?", "--schema", "city.json", "--json"]).json_lines();
    assert_eq!(events.last().unwrap(), &json!({"type": "output", "value": {"city": "Oslo\u{1b}[2J"}}));

    sandbox.write("number.json", json!({"type": "integer"}));
    let ended = sandbox.run(&["run", "How many?", "--schema", "number.json"]);
    ended.fails(1, "fits the schema");
    assert_eq!(ended.stdout, "");
    sandbox.write("empty.json", "");
    sandbox.run(&["run", "Where?", "--schema", "empty.json"]).fails(2, "no JSON Schema in `empty.json`");
    sandbox.write("broken.json", "{\"type\": ");
    sandbox.run(&["run", "Where?", "--schema", "broken.json"]).fails(2, "broken.json");
    sandbox.run(&["run", "Where?", "--schema", "gone.json"]).fails(2, "gone.json");
}

#[test]
fn check_tries_a_model_only_when_asked_and_says_what_it_learned() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, |_| Turn::say("OK"));
    let sandbox = sandbox(&mock);
    sandbox.run(&["check"]).ok();
    assert!(mock.requests().is_empty());
    for (flags, model) in
        [(&["check", "--model"][..], "anthropic/alder"), (&["check", "--model", "anthropic/elm"], "anthropic/elm")]
    {
        let ended = sandbox.run(flags);
        for part in [model, "50000 tokens (told by the provider)", "OK", "tokens in"] {
            assert!(ended.ok().contains(part), "{ended:#?}");
        }
    }
    let asked: Vec<_> = mock.requests().into_iter().filter(|request| request.method == "POST").collect();
    assert!(asked.len() == 2 && asked.iter().all(|it| it.bytes < 300 && it.body["max_tokens"] == 16), "{asked:?}");
    let refused = sandbox.run(&["check", "--model", "anthropic/oak"]);
    assert!(refused.status == Some(1) && refused.stdout.contains("HTTP 404"), "{refused:#?}");
    sandbox.run(&["run", "Hi.", "--model"]).fails(2, "--model");
}

#[test]
fn a_failed_run_shows_in_its_session() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, counting);
    let sandbox = sandbox(&mock);
    sandbox.run(&["run", "Hi.", "--session", "s", "--model", "anthropic/oak"]).fails(1, "404");
    assert!(sandbox.run(&["sessions", "show", "s"]).ok().contains("The run failed: anthropic/oak"));
    assert_eq!(sandbox.run(&["sessions", "show", "s", "--json"]).json()["failures"][0]["after"], 1);
}

#[test]
fn what_follows_compact_guides_the_summary() {
    let model = Model::calling(&[]);
    model.sandbox("ledger").run_with_input(&["chat"], "hello\n/compact keep the file names\n").ok();
    assert!(model.bodies()[1].to_string().contains("keep the file names"));
}

#[cfg(unix)]
#[test]
fn a_key_command_in_a_found_folder_needs_trust() {
    let model = Model::calling(&[]);
    let sandbox = Sandbox::new("ledger");
    let mut settings = model.settings();
    for word in ["first", "second"] {
        settings["providers"]["lab"]["key_command"] = format!("touch {word}; echo token-{word}").into();
        sandbox.write(".helve/agent.json", &settings);
        sandbox.run(&["check", "--model"]).fails(2, "trust");
        sandbox.run(&["run", "Hi."]).fails(2, "trust");
        assert!(!sandbox.working_dir().join(word).exists());
        sandbox.run(&["trust"]).ok();
        sandbox.run(&["run", "Hi."]).ok();
    }
    assert_eq!(model.authorizations(), ["Bearer token-first", "Bearer token-second"]);
}

#[cfg(unix)]
#[test]
fn a_gateways_key_stays_in_the_environment() {
    let model = Model::calling(&[]);
    let sandbox = Sandbox::new("ledger").env("GROQ_API_KEY", "gsk-1234").env("OPENAI_API_KEY", "sk-5678");
    let mut settings = model.settings();
    settings["providers"]["lab"]["key_command"] = "echo \"[$GROQ_API_KEY][$OPENAI_API_KEY]\"".into();
    sandbox.configure("agent.json", settings);
    sandbox.run(&["run", "Hi."]).ok();
    assert_eq!(model.authorizations(), ["Bearer [gsk-1234][]"]);
}
