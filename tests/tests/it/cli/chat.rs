//! `chat` with its input and output piped.

use serde_json::json;

use super::model::Model;
use crate::process::Sandbox;

#[test]
fn without_a_model_it_says_how_to_add_one_and_still_obeys() {
    let script = "/help\n/tools\n/call sum {\"a\":40,\"b\":2}\n/call repeat --text 'a b ' --times 2\n/shout hi\n/shuot\n\
                  /mode plan\n/call enter --entry x\n/mode wild\nhello\n/context\n/quit\n/shout unheard\n";
    let sandbox = Sandbox::new("ledger");
    let ended = sandbox.run_with_input(&[], script);
    for words in ["/compact", "Shouts.", "Adds two integers.", "\n42\n", "a b a b", "\nHI\n", "mode: plan", "Messages"]
    {
        assert!(ended.ok().contains(words), "{words}: {ended:#?}");
    }
    for words in ["No model is set up", "agent.json", "did you mean `/shout`", "`wild` is not one of"] {
        ended.fails(0, words);
    }
    assert!(!ended.stdout.contains("UNHEARD") && sandbox.ledger().is_empty());
}

#[test]
fn replies_go_to_stdout_and_calls_are_folded_on_stderr() {
    let sum = ("sum", json!({ "a": 1, "b": 2 }));
    let model = Model::calling(&[vec![sum.clone(), sum.clone(), sum, ("repeat", json!({ "text": "\u{1b}[2J" }))]]);
    let script = "/etc/hosts is a message\n/call repeat {\"text\":\"\\u001b[2J\"}\n";
    let ended = model.sandbox("ledger").run_with_input(&["chat"], script);
    assert_eq!(ended.ok(), "All done.\n\\u{1b}[2J");
    assert!(ended.stderr.starts_with("✓ did 3 sums, ") && !ended.stderr.contains('\u{1b}'), "{ended:#?}");
}

#[test]
fn a_piped_line_is_never_taken_for_an_approval() {
    let model = Model::calling(&[vec![("pay", json!({ "to": "grocer" }))]]);
    let sandbox = model.sandbox("ledger");
    let ended = sandbox.run_with_input(&["chat"], "pay\ny\n/approvals\n/call pick\n");
    assert!(ended.ok().contains("Pay grocer") && ended.ok().contains("nobody picked"), "{ended:#?}");
    assert!(sandbox.ledger().is_empty());
}

#[test]
fn sessions_are_named_forked_and_resumed() {
    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    let script = "alpha\n/name First\n/fork\nbeta\n/new\ngamma\n/resume one\n/model lab/big\ndelta\n";
    sandbox.run_with_input(&["chat", "--session", "one"], script).ok();
    let heard = |body: &serde_json::Value| {
        ["alpha", "beta", "gamma", "delta"].into_iter().filter(|word| body.to_string().contains(word)).collect()
    };
    let heard: Vec<Vec<&str>> = model.bodies().iter().map(heard).collect();
    assert_eq!(heard, [&["alpha"][..], &["alpha", "beta"], &["gamma"], &["alpha", "delta"]]);
    assert_eq!(model.bodies()[3]["model"], "big");
    assert!(sandbox.run(&["sessions"]).ok().contains("First"));
}

#[test]
fn a_false_start_leaves_no_session() {
    let sandbox = Sandbox::new("ledger");
    sandbox.run_with_input(&[], "/tools\nhello\n/new\n/quit\n").ok();
    sandbox.run(&["run", "hello"]).fails(2, "no model");
    assert_eq!(sandbox.run(&["sessions", "--json"]).json(), json!([]));
    sandbox.run_with_input(&[], "/call pay --to grocer\n").fails(0, "approv");
    assert_eq!(sandbox.run(&["approvals", "--json"]).json()[0]["tool"], "pay");
}

#[test]
fn a_template_and_a_mention_reach_the_model_but_a_piped_prompt_mentions_nothing() {
    let model = Model::calling(&[]);
    let sandbox = model.sandbox("conformance");
    sandbox.run_with_input(&["chat"], "/test_prompt_with_arguments tea coffee\n").ok();
    sandbox.run(&["run", "Look at @test://static-text please"]).ok();
    sandbox.run_with_input(&["run", "-"], "Look at @test://static-text please").ok();
    let bodies: Vec<String> = model.bodies().iter().map(ToString::to_string).collect();
    assert!(bodies[0].contains("Compare tea with coffee."), "{}", bodies[0]);
    assert!(bodies[1].contains("Some text.") && !bodies[2].contains("Some text."), "{bodies:#?}");
}

#[test]
fn capabilities_keep_out_resources_and_templates() {
    let sandbox = Sandbox::new("conformance");
    let excluded = json!({ "extensions": { "conformance": { "exclude": ["resource:static_*", "template:*image"] } } });
    sandbox.configure("capabilities.json", excluded);
    let (resources, templates) = (sandbox.run(&["catalog", "resources"]), sandbox.run(&["catalog", "templates"]));
    assert!(resources.ok().contains("test://watched-resource") && !resources.ok().contains("test://static"));
    assert!(templates.ok().contains("with_arguments") && !templates.ok().contains("with_image"));
}
