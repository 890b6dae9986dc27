//! What `chat` does only on a terminal.

use serde_json::json;

use super::model::Model;
use super::pty::Terminal;
use crate::model_server::Turn;
use crate::process::{Sandbox, eventually};

const PICTURE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[test]
fn what_is_typed_ahead_never_answers_an_approval() {
    let model = Model::calling(&[vec![("hold", json!({})), ("pay", json!({ "to": "grocer" }))]]);
    let sandbox = model.sandbox("ledger,helper");
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "go").sees("Holding on").types("y\ryes").sees("> yes");
    sandbox.write("go", "");
    terminal.sees("[never]").enters("? ", "").sees("[never]").enters("? ", "no, ask the baker").sees("All done.");
    terminal.sees("> yes");
    assert!(sandbox.ledger().is_empty());
    let told = &model.bodies()[1]["messages"];
    assert!(told.to_string().contains("reason: ask the baker"), "{told}");
    assert_eq!(told.as_array().unwrap().last().unwrap()["content"], "y");
}

#[test]
fn a_mention_goes_through_the_gate_and_a_refused_message_is_not_lost() {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.write("my notes.txt", "a note");
    sandbox.write("../outside.txt", "kept out");
    std::fs::write(sandbox.working_dir().join("../shot.png"), BASE64_STANDARD.decode(PICTURE).unwrap()).unwrap();
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "@../outside.txt").sees("refused").sees("> @../outside.txt").types("\u{15}@../\t\u{15}");
    terminal.types("/attach ../shot.png\r").sees("next message").types("Ask @nobody about @my\t\r").sees("All done.");
    let [body] = &model.bodies()[..] else { panic!("{:?}", model.bodies()) };
    let body = body.to_string();
    assert!(body.contains("a note") && body.contains(PICTURE) && !body.contains("kept out"), "{body}");
    assert!(!terminal.text().contains("@../shot"), "Tab named a file outside the gate");
}

#[test]
fn on_a_pipe_a_bang_and_a_mention_are_only_text() {
    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.write("a.txt", "a note");
    let ended = sandbox.run_with_input(&["chat"], "!touch made\nsee @a.txt\n/attach a.txt\nagain\n");
    let last = model.bodies().last().unwrap().to_string();
    assert!(last.contains("!touch made") && !last.contains("a note") && !sandbox.working_dir().join("made").exists());
    ended.fails(0, "only on a terminal");
}

#[test]
fn an_extension_completes_its_command_shows_a_panel_and_keeps_its_name() {
    let sandbox = Sandbox::new("helper");
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "/pai\tdark g\t").sees(r"│ painted dark green\u{1b}[2J").enters("> ", "/reload");
    terminal.sees("the helper's own").sees("│ painted dark green");
    assert!(!terminal.text().contains("\u{1b}[2J"));
}

#[test]
fn a_sub_agents_calls_are_shown() {
    let spawn = Turn::call("spawn", json!({ "agent": "scout", "task": "Wait." }));
    let model = Model::scripted([spawn, Turn::call("hold", "{}"), Turn::say("Held."), Turn::say("All done.")]);
    let sandbox = model.sandbox("helper");
    let mut terminal = Terminal::start(&sandbox, &[]);
    terminal.enters("> ", "go").sees("scout › Holding on");
    sandbox.write("go", "");
    terminal.sees("✓ scout › Holding on").sees("All done.");
}

#[test]
fn the_history_of_an_earlier_release_is_recalled() {
    let sandbox = Sandbox::new("ledger");
    sandbox.configure("history", "#V2\n/shout a\\\\nb\\nc\n/help\n");
    Terminal::start(&sandbox, &[]).sees("> ").types("\u{12}shout\r").enters("> /shout", "").sees("A\\NB\r\nC");
}

#[test]
fn no_word_of_a_reply_is_lost_or_doubled_at_any_width() {
    let marks = [
        "",
        "",
        "",
        "\n",
        "\n\n",
        "\n# ",
        "\n- ",
        "\n    1. ",
        "\n> ",
        "\n```rust\n",
        "\n```\n",
        "\n| ",
        "| ",
        "**",
        "*",
        "`",
        "漢字",
        "\t",
        "\\",
    ];
    let mut random = fastrand::Rng::with_seed(20);
    for columns in [12, 24, 40, 80, 133] {
        let mut reply: String = (0..300).map(|n| format!("{}w{n}x ", marks[random.usize(..marks.len())])).collect();
        reply += "\n\n";
        reply.extend((300..700).map(|n| format!("w{n}x ")));
        let letters: Vec<char> = reply.chars().collect();
        let pieces =
            letters.chunks(7).map(|piece| json!({ "choices": [{ "delta": { "content": String::from_iter(piece) } }] }));
        let end = json!({ "choices": [{ "delta": { "content": "\nEND" }, "finish_reason": "stop" }] });
        let model = Model::scripted([Turn::frames(pieces.chain([end]))]);
        let sandbox = model.sandbox("ledger");
        let mut terminal = Terminal::with_columns(&sandbox, &[], columns);
        terminal.enters("> ", "go").sees("END").types("\u{4}").sees("Resume with");
        let screen = terminal.screen(columns);
        // A word may be wrapped, also within a cell of a table, so its letters are counted.
        let counted = |text: &str| {
            let mut counted: Vec<char> = text.chars().filter(|letter| "wx".contains(*letter)).collect();
            counted.sort();
            counted
        };
        let shown = &screen[screen.find("› go").unwrap()..screen.find("END").unwrap()];
        assert!(counted(shown) == counted(&reply), "at {columns} columns:\n{reply}\nwas shown as\n{shown}");
    }
}

#[test]
fn continue_resumes_the_session_that_was_last_used() {
    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.run(&["run", "alpha", "--continue", "--json"]).fails(0, "this is a new one");
    let first = sandbox.run(&["sessions", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    sandbox.run(&["run", "beta"]).ok();
    sandbox.run(&["run", "gamma", "--session", &first]).ok();
    let mut terminal = Terminal::start(&sandbox, &["--continue"]);
    terminal.sees("› alpha").sees("› gamma").enters("> ", "delta").sees("› delta");
    assert!(eventually(|| model.bodies().len() == 4));
}
