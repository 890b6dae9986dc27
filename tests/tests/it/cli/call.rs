use serde_json::json;

use crate::process::Sandbox;

#[test]
fn arguments_come_as_json_from_stdin_or_as_flags() {
    let sandbox = Sandbox::new("ledger");
    assert_eq!(sandbox.run(&["call", "sum", r#"{"a":2,"b":3}"#]).ok(), "5");
    assert_eq!(sandbox.run(&["call", "sum", "--a", "-2", "--b=3"]).ok(), "1");
    let text = "\u{feff}{\"a\": 2,\r\n\"b\": 3}\r\n";
    assert_eq!(sandbox.run_with_input(&["call", "sum", "-"], text).ok(), "5");
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(sandbox.run_with_input(&["call", "sum", "-"], wide).ok(), "5");
}

#[test]
fn a_flag_is_read_as_its_parameters_type() {
    let sandbox = Sandbox::new("ledger");
    let flags = r#"call mirror --text 007 --page-size 5 --exact --ids 1 --ids [2,3] --tags 4 --blob {"k":[1]}"#;
    assert_eq!(
        sandbox.run(&flags.split(' ').collect::<Vec<_>>()).json(),
        json!({ "text": "007", "page_size": 5, "exact": true, "ids": [1, 2, 3], "tags": ["4"], "blob": { "k": [1] },
                "mode": null, "agent": null })
    );
    for text in ["", "null", "true", "[1]", "\"quoted\"", "--yes", "-h", "a=b", "é\n"] {
        assert_eq!(sandbox.run(&["call", "mirror", &format!("--text={text}")]).json()["text"], text);
    }
}

#[test]
fn a_parameter_wins_over_an_option_of_its_name() {
    let sandbox = Sandbox::new("ledger");
    let mirrored = sandbox.run(&["call", "mirror", "--mode", "plan", "--agent", "smith"]).json();
    assert_eq!((&mirrored["mode"], &mirrored["agent"]), (&json!("plan"), &json!("smith")));
    assert!(!sandbox.working_dir().join("smith").exists());
    assert_eq!(sandbox.run(&["call", "mirror", "--mode", "fast"]).json()["mode"], "fast");
    // This tool writes, so it would be refused if `plan` were also taken as the mode.
    assert_eq!(sandbox.run(&["call", "restyle", "--mode", "plan"]).ok(), "plan");
    sandbox.run(&["call", "--mode", "plan", "restyle", "--mode", "x"]).fails(1, "plan");
    sandbox.run(&["call", "restyle", r#"{"mode":"x"}"#, "--mode", "plan"]).fails(1, "plan");
}

#[test]
fn options_work_in_any_place() {
    let sandbox = Sandbox::new("ledger");
    sandbox.run(&["call", "pay", "--to", "nobody"]).fails(1, "approv");
    for words in
        ["--yes call pay --to a", "call --yes pay --to a", "call pay --yes --to a", r#"call pay --yes {"to":"a"}"#]
    {
        assert_eq!(sandbox.run(&words.split(' ').collect::<Vec<_>>()).ok(), "paid a");
    }
    sandbox.run(&["call", "enter", "--entry", "b", "--mode", "plan"]).fails(1, "plan");
    assert_eq!(sandbox.ledger(), ["a"; 4]);
}

#[test]
fn help_comes_from_the_schema_and_runs_nothing() {
    let sandbox = Sandbox::new("ledger");
    let ended = sandbox.run(&["call", "mirror", "--help"]);
    for words in ["Gives its arguments back.", "--text TEXT", "Any words.", "default: 20", "max: 100", "fast, plan"] {
        assert!(ended.ok().contains(words), "{words}: {ended:#?}");
    }
    assert!(sandbox.run(&["call", "enter", "--entry", "x", "-h"]).ok().contains("required"));
    assert!(sandbox.run(&["call", "--help"]).ok().contains("--save"));
    sandbox.run(&["call", "miror", "--help"]).fails(2, "mirror");
    assert_eq!(sandbox.paths(), [] as [std::path::PathBuf; 0]);
}

#[test]
fn bad_input_is_explained_on_stderr() {
    let sandbox = Sandbox::new("ledger");
    let cases: &[(&[&str], i32, &str)] = &[
        (&["call", "smu", "{}"], 1, "smu"),
        (&["call", "miror"], 1, "mirror"),
        (&["call", "mirror", "--txet", "a"], 1, "text"),
        (&["call", "sum", "--a", "x", "--b", "1"], 1, "integer"),
        (&["call", "mirror", "--page-size", "101"], 1, "100"),
        (&["call", "enter", r#"{"entry":"first ha"#], 1, "cut off"),
        (&["call", "sum", "--a"], 2, "needs a value"),
        (&["call", "sum", "--a", "1", "--a", "2"], 2, "twice"),
        (&["call", "sum", "1", "2"], 2, "one JSON object"),
        (&["call", "sum", "{}", "--a", "1"], 2, "all JSON or all flags"),
        (&["call"], 2, "TOOL"),
        (&["--mode", "reckless", "call", "sum"], 2, "guided"),
        (&["cal"], 2, "call"),
    ];
    for (args, status, words) in cases {
        let ended = sandbox.run(args);
        ended.fails(*status, words);
        assert_eq!(ended.stdout, "", "{args:?}");
    }
    sandbox.run_with_input(&["call", "sum", "-"], vec![b' '; 5 << 20]).fails(1, "limits.argument_bytes");
    sandbox.run_with_input(&["call", "sum", "-"], [b'{', 0xff]).fails(1, "UTF-8");
    assert!(sandbox.ledger().is_empty());
}

#[test]
fn a_panic_is_reported_once_and_a_stuck_function_is_left_behind() {
    let sandbox = Sandbox::new("ledger");
    let ended = sandbox.run(&["call", "explode"]);
    ended.fails(1, "the fuse was lit");
    assert_eq!(ended.stderr.lines().count(), 1, "{ended:#?}");
    sandbox.run(&["call", "jam"]).fails(1, "may still be running");
}

#[test]
fn a_pipe_gets_the_whole_result_as_it_is() {
    let sandbox = Sandbox::new("ledger");
    let ended = sandbox.run(&["call", "repeat", "--text", "\u{1b}[31mé\r\n", "--times", "50000"]);
    assert!(ended.stdout == "\u{1b}[31mé\r\n".repeat(50000));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new("ledger");
    for args in [&["call", "repeat", "--text", "x", "--times", "999999"][..], &["tools"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{args:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let sandbox = Sandbox::new("ledger");
    crate::process::Running::of(sandbox.command(&["tools"]).stdout(full)).finish().fails(1, "couldn't be written");
}

#[test]
fn a_binary_result_is_saved_without_overwriting() {
    let sandbox = Sandbox::new("ledger");
    sandbox.run(&["call", "--save", "out.png", "draw"]).ok();
    sandbox.run(&["call", "--save", "out.png", "enter", "--entry", "x"]).fails(2, "exists");
    assert_eq!(std::fs::read(sandbox.working_dir().join("out.png")).unwrap(), [0x89, 0, 0xff]);
    assert!(sandbox.ledger().is_empty());
}

#[cfg(unix)]
#[test]
fn a_signal_closes_the_agent() {
    use nix::sys::signal::Signal::{SIGINT, SIGTERM};
    for (signal, status) in [(SIGINT, 130), (SIGTERM, 143)] {
        let sandbox = Sandbox::new("ledger");
        sandbox.write("note-the-stop", "");
        let mut running = sandbox.start(&["call", "linger"]);
        assert!(crate::process::eventually(|| sandbox.ledger() == ["lingering"]));
        running.signal(signal);
        assert_eq!(running.finish().status, Some(status));
        assert_eq!(sandbox.ledger(), ["lingering", "stopped"]);
    }
}
