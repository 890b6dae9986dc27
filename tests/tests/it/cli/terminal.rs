//! The command line on a pseudo-terminal.

use nix::sys::signal::Signal;
use serde_json::json;

use super::model::Model;
use super::pty::Terminal;
use crate::process::Sandbox;

#[test]
fn an_approval_shows_the_call_and_a_standing_answer_can_be_forgotten() {
    let sandbox = Sandbox::new("ledger");
    let pay = ["call", "pay", "--to", "gro\u{1b}[2Jcer"];
    let mut terminal = Terminal::start(&sandbox, &pay);
    terminal.sees(r"Pay gro\u{1b}[2Jcer").sees("\"to\"").enters("? ", "what").enters("? ", "a");
    terminal.sees(r"paid gro\u{1b}[2Jcer");
    assert!(!terminal.text().contains("\u{1b}[2J"));
    terminal.process.finish().ok();
    sandbox.run(&pay).ok();
    sandbox.run(&["approvals", "--forget", "pay"]).ok();
    sandbox.run(&pay).fails(1, "approv");
    assert_eq!(sandbox.ledger().len(), 2);
}

#[test]
fn chat_asks_completes_and_remembers() {
    let model = Model::calling(&[vec![("pay", json!({ "to": "grocer" })), ("pick", json!({}))]]);
    let sandbox = model.sandbox("ledger");
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "go").sees("Pay grocer").enters("? ", "n").sees("2. blue").enters("? ", "2");
    terminal.sees("blue it is").sees("All done.").enters("> ", "/sho\tloud").sees("LOUD").enters("> ", "/quit");
    terminal.sees("chat --session");
    assert!(!terminal.text().contains("\u{1b}[0m"), "NO_COLOR is set");
    terminal.process.finish().ok();
    assert!(sandbox.ledger().is_empty());
    Terminal::start(&sandbox, &[]).enters("> ", "\u{1b}[A\u{1b}[A").sees("LOUD");
}

#[test]
fn an_interrupt_stops_the_run_and_not_the_chat() {
    let model = Model::calling(&[vec![("linger", json!({}))]]);
    let sandbox = model.sandbox("ledger");
    let mut terminal = Terminal::start(&sandbox, &[]);
    for line in ["go", "/call linger"] {
        terminal.enters("> ", line).sees("Lingering · ").sees("% still here").process.signal(Signal::SIGINT);
        terminal.sees("Stopped.");
    }
    terminal.enters("> ", "/shout alive").sees("ALIVE").sees("> ").process.signal(Signal::SIGTERM);
    assert_eq!(terminal.process.finish().status, Some(143));
}

#[test]
fn a_delivery_wakes_an_idle_chat_and_can_ask() {
    let model = Model::calling(&[vec![("pay", json!({ "to": "grocer" }))]]);
    let sandbox = model.sandbox("ledger");
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "/alarm").sees("the alarm is set").sees("> ");
    sandbox.write("alarm.txt", "");
    terminal.sees("ledger] the alarm rang").sees("[never]").enters("? ", "y").sees("paid grocer").sees("All done.");
}

#[test]
fn chat_follows_its_settings_and_outlives_broken_ones() {
    let sandbox = Sandbox::new("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", "sesame");
    let config = "config/ext/leaky-safe/config.json";
    sandbox.configure(config, json!({ "greeting": "Morning" }));
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "/call greet").sees("Morning").sees("> ");
    sandbox.configure(config, json!({ "greeting": "Evening" }));
    terminal.sees("reloaded").enters("> ", "/call greet").sees("Evening").sees("> ");
    sandbox.configure(config, "{\"greeting\": ");
    terminal.sees("config.json:1").enters("> ", "/call greet").sees("Evening");
}

#[test]
fn chat_asks_whether_to_trust() {
    let sandbox = Sandbox::new("ledger");
    sandbox.write(".helve/agent.json", json!({ "mode": "plan" }));
    Terminal::start(&sandbox, &[]).enters("[y/N] ", "").sees("guided mode");
    sandbox.run(&["call", "draw"]).fails(2, "not trusted");
    Terminal::start(&sandbox, &[]).enters("[y/N] ", "y").sees("plan mode");
    sandbox.run(&["call", "draw"]).ok();
}

#[test]
fn a_found_folder_that_changes_under_chat_starts_nothing_until_it_is_trusted_again() {
    let model = Model::calling(&[]);
    let sandbox = Sandbox::new("ledger");
    sandbox.write(".helve/agent.json", model.settings());
    sandbox.run(&["trust"]).ok();
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.sees("> ");
    sandbox.write(".helve/mcp.json", super::trust::servers("started"));
    terminal.sees("run `trust`").enters("> ", "hello").sees("All done.");
    assert!(sandbox.ledger().is_empty());
    sandbox.run(&["trust"]).ok();
    sandbox.run(&["run", "hello"]).ok();
    assert!(sandbox.ledger().contains(&"started".to_owned()));
}

#[test]
fn a_question_that_was_withdrawn_does_not_take_the_next_answer() {
    let sandbox = Sandbox::new("commanded");
    let mut terminal = Terminal::start(&sandbox, &["call", "ask_twice"]);
    terminal.sees("First?").sees("? ");
    sandbox.write("withdraw.txt", "");
    terminal.sees("Second?").enters("? ", "yes").sees("the answer is yes");
}
