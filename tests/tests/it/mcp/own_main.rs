//! Programs built on `helve-mcp`: its command line, and its builder's `stdio`.

use serde_json::{Value, json};

use super::http::{Site, assert_is, response};
use super::wire::{Client, NEW, OLD, assert_error, meta, text};
use crate::process::{Sandbox, eventually};

const SECRET: &str = "a-secret-of-the-safe";

fn program(program: &str, extensions: &str) -> Sandbox {
    Sandbox::new(extensions).env("FIXTURE_PROGRAM", program)
}

fn server(extensions: &str) -> Sandbox {
    program("main_with", extensions)
}

fn start(sandbox: &Sandbox, version: &'static str, args: &[&str]) -> Client {
    Client::of(&mut sandbox.command(args), version, json!({}))
}

#[test]
fn with_no_arguments_it_serves_stdio_under_the_builders_name() {
    for version in [OLD, NEW] {
        let sandbox = server("served");
        let mut client = start(&sandbox, version, &[]);
        assert!(client.greeting.to_string().contains(r#""name":"small","version":"1.2.0""#), "{}", client.greeting);
        assert_eq!(text(&client.call("sum", json!({ "a": 2, "b": 3 }))), "5");
        client.finish();
    }
}

#[test]
fn a_plain_main_is_named_after_its_executable_and_package() {
    assert_eq!(program("main", "").run(&["--version"]).ok(), "fixture 0.1.0 (Helve 0.1.0)");
}

#[test]
fn stdout_is_taken_before_an_extension_is_created() {
    for way in ["main_with", "stdio"] {
        let sandbox = program(way, "talker");
        let client = start(&sandbox, OLD, &[]);
        assert!(client.finish().stderr.contains("printed while being created"), "{way}");
    }
}

#[test]
fn call_prints_and_exits_as_an_agents_does() {
    let calls: [&[&str]; 14] = [
        &["sum", "--a", "2", "--b", "-3"],
        &["sum", r#"{"a": 2, "b": 3}"#],
        &["sum", "--a", "2"],
        &["sum", "--a", "1", "--a", "2"],
        &["sum", "{}", "--a", "2"],
        &["mirror", "--page-size=5", "--ids", "1", "--ids", "2", "--exact", "--mode", "plan", "--agent", "x"],
        &["mirror", "--help"],
        &["restyle", "--mode", "plan"],
        &["enter", "--entry", "a", "--mode", "plan"],
        &["pay", "--to", "Ada"],
        &["pay", "--to", "Ada", "--yes"],
        &["explode"],
        &["jam"],
        &["summ"],
    ];
    for words in calls {
        let [ours, agents] = [server("ledger"), Sandbox::new("ledger")].map(|sandbox| {
            let ended = sandbox.run(&[&["call"], words].concat());
            (ended.status, ended.stdout, ended.stderr, sandbox.ledger())
        });
        assert_eq!(ours, agents, "{words:?}");
    }
}

#[test]
fn call_reads_json_from_stdin() {
    assert_eq!(server("ledger").run_with_input(&["call", "sum", "-"], "\u{feff}{\"a\": 2, \"b\": 3}").ok(), "5");
}

#[test]
fn call_saves_a_picture_to_a_new_file_only() {
    let sandbox = server("ledger");
    sandbox.run(&["call", "--save", "out.png", "draw"]).ok();
    assert_eq!(std::fs::read(sandbox.working_dir().join("out.png")).unwrap(), [0x89, 0, 0xff]);
    sandbox.run(&["call", "--save", "out.png", "draw"]).fails(2, "exists already");
}

#[test]
fn tools_lists_what_a_client_is_given() {
    let sandbox = server("served");
    let listed = start(&sandbox, NEW, &[]).result("tools/list", json!({}));
    assert_eq!(sandbox.run(&["tools", "--json"]).json(), listed["tools"]);
}

#[test]
fn tools_shows_effects_and_locks_and_creates_nothing() {
    let sandbox = server("served");
    let ended = sandbox.run(&["tools"]);
    let rows: Vec<String> =
        ended.ok().lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(rows.contains(&"sum reads Adds two integers.".into()), "{rows:#?}");
    assert!(rows.contains(&"shut writes Isn't served. [locked: it is Sunday]".into()), "{rows:#?}");
    assert_eq!(sandbox.paths().len(), 0);
}

#[test]
fn wrong_usage_is_named_and_exits_with_2() {
    let sandbox = server("served");
    for (args, words) in [
        (&["tool"][..], "did you mean `tools`"),
        (&["--jason"], "--jason"),
        (&["--mode", "bold"], "plan"),
        (&["--agent"], "--agent"),
        (&["call"], "needs the name of a tool"),
        (&["--print-config", "tools"], "`tools` has no option `--print-config`"),
        (&["tools", "more"], "more"),
        (&["--allow-host", "tools.example"], "need `--http`"),
        (&["--resource", "sum"], "notes://{id}=notes_get"),
        (&["--prompt", "erase"], "isn't read-only"),
    ] {
        sandbox.run(args).fails(2, words);
    }
}

#[test]
fn help_lists_the_commands() {
    let ended = server("served").run(&["--help"]);
    assert!(ended.ok().contains("fixture tools [--json]") && ended.stdout.contains("--http ADDR"), "{ended:#?}");
}

#[test]
fn the_printed_entry_starts_the_same_server_from_anywhere() {
    let sandbox = server("served");
    sandbox.write("mine/agent.json", json!({ "mode": "plan" }));
    let printed = sandbox.run(&["--agent", "mine", "--print-config", "--prompt", "sum"]).json();
    let words = printed["mcpServers"]["small"]["args"].as_array().unwrap();
    let args: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
    let mut client = Client::of(sandbox.command(&args).current_dir("/"), OLD, json!({}));
    assert_error(&client.call("grow", json!({})), "plan mode");
    assert_eq!(client.result("prompts/list", json!({}))["prompts"][0]["name"], "sum");
}

#[test]
fn settings_come_from_the_users_folder_and_never_from_one_that_is_found() {
    let sandbox = server("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", SECRET);
    sandbox.configure("config/ext/leaky-safe/config.json", json!({ "greeting": "mine" }));
    sandbox.write(".helve/config/ext/leaky-safe/config.json", json!({ "greeting": "found" }));
    assert_eq!(sandbox.run(&["call", "greet"]).ok(), "mine");
}

#[test]
fn an_inactive_extension_is_named_on_stderr() {
    let sandbox = server("served,served-vault");
    let stderr = start(&sandbox, OLD, &[]).finish().stderr;
    assert!(
        stderr.contains("warning: extension `served-vault` is inactive") && stderr.contains("vault_key"),
        "{stderr}"
    );
}

#[test]
fn secrets_leave_the_environment() {
    let sandbox =
        server("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", SECRET).env("HELVE_MCP_TOKEN", "0123456789abcdef");
    let names = sandbox.run(&["call", "inheritance"]);
    assert!(names.ok().contains("FIXTURE_PROGRAM") && !names.stdout.contains("_TOKEN"), "{names:#?}");
}

#[test]
fn a_secret_is_never_printed() {
    let sandbox = server("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", SECRET).env("HELVE_LOG", "trace");
    for by in ["result", "error", "panic", "thread", "log", "notice"] {
        let seen = format!("{:?}", sandbox.run(&["call", "leak", "--by", by]));
        assert!(seen.contains("[helve:redacted]") && !seen.contains(SECRET), "{seen}");
    }
}

#[test]
fn log_lines_name_their_extension_and_follow_the_filter() {
    let logged = |filter| {
        let sandbox = server("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", SECRET).env("HELVE_LOG", filter);
        sandbox.run(&["call", "leak", "--by", "log"])
    };
    let line = "warning: [leaky-safe] using [helve:redacted] token=[helve:redacted]\n";
    assert_eq!(logged("").stderr, line);
    assert_eq!(logged("off,fixture::ledger=warn").stderr, line);
    assert_eq!(logged("warn,fixture=error").stderr, "");
    logged("fixture=loud").fails(2, "HELVE_LOG");
}

#[test]
fn extensions_are_stopped_when_the_input_ends() {
    for way in ["main_with", "stdio"] {
        let sandbox = program(way, "ledger");
        sandbox.write("note-the-stop", "");
        start(&sandbox, OLD, &[]).finish();
        assert_eq!(sandbox.ledger(), ["stopped"], "{way}");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_server_in_good_order() {
    let sandbox = server("ledger");
    sandbox.write("note-the-stop", "");
    let mut client = start(&sandbox, OLD, &[]);
    client.process.signal(nix::sys::signal::SIGTERM);
    assert!(eventually(|| sandbox.ledger() == ["stopped"]));
    client.finish();
}

#[cfg(unix)]
#[test]
fn a_signal_cuts_a_call_short() {
    let sandbox = server("stubborn");
    let mut call = sandbox.start(&["call", "block"]);
    assert!(eventually(|| sandbox.ledger() == ["blocking"]));
    call.signal(nix::sys::signal::SIGINT);
    assert_eq!(call.finish().status, Some(130));
}

#[test]
fn it_serves_http_to_holders_of_the_token() {
    let sandbox = server("served").env("HELVE_MCP_TOKEN", "0123456789abcdef");
    let site = Site::start(&sandbox, &[]);
    let params = json!({ "name": "sum", "arguments": { "a": 20, "b": 22 }, "_meta": meta(&json!({})) });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
    assert_is(&response(site.send_call("sum", &request, &[])), 401, "Bearer");
    let bearer = [("Authorization", "Bearer 0123456789abcdef")];
    assert_is(&response(site.send_call("sum", &request, &bearer)), 200, r#""text":"42""#);
}
