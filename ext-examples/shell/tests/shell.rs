//! The tool, with the real bash.
#![cfg(unix)]

mod lines;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use helve::{BoxFuture, Failure};
use helve_ext_shell::Shell;
use helve_runtime::testing::TestAgent;
use helve_runtime::{Answer, ApprovalRequest, Approver, Event, Reach};
use serde_json::{Value, json};

async fn shell(config: Value, permissions: Value) -> TestAgent {
    let builder = TestAgent::builder().extension::<Shell>().config("shell", config).answer(Answer::No);
    builder.settings(json!({ "permissions": permissions })).start().await
}

async fn allowing(permissions: Value) -> TestAgent {
    shell(json!({ "active": true }), permissions).await
}

fn line(command: &str) -> Value {
    json!({ "command": command })
}

/// Gives one answer, and remembers how far each would have reached.
#[derive(Clone)]
struct Person(Answer, Arc<Mutex<Vec<Reach>>>);

impl Person {
    fn saying(answer: Answer) -> Self {
        Self(answer, Arc::default())
    }

    fn asked(&self) -> Vec<Reach> {
        self.1.lock().unwrap().clone()
    }
}

impl Approver for Person {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        self.1.lock().unwrap().push(request.reach().clone());
        Box::pin(async { Ok(self.0) })
    }
}

/// The commands that the person is asked about, or `None` if the line can be allowed only once.
async fn needs(agent: &TestAgent, command: &str) -> Option<Vec<String>> {
    let person = Person::saying(Answer::No);
    agent.call("shell", line(command)).approver(person.clone()).await;
    match person.asked().pop().unwrap_or_else(|| panic!("{command:?} wasn't asked about")) {
        Reach::Items { items, .. } => Some(items),
        _ => None,
    }
}

#[tokio::test]
async fn it_is_off_until_it_is_switched_on() {
    let agent = TestAgent::of::<Shell>().await;
    let found = agent.extensions().into_iter().find(|found| found.name() == "shell").unwrap();
    assert!(found.reason().unwrap().contains(r#"{"active": true}"#));
}

#[tokio::test]
async fn both_streams_come_in_order_and_a_status_makes_an_error() {
    let agent = allowing(json!({ "allow": ["shell"] })).await;
    let pieces = Arc::new(Mutex::new(String::new()));
    let seen = pieces.clone();
    let call = agent.call("shell", line("echo one; echo two >&2; echo three; exit 3")).on_event(move |event| {
        if let Event::Partial { text, .. } = event {
            seen.lock().unwrap().push_str(&text);
        }
    });
    let output = call.await;
    assert_eq!((output.to_text().as_str(), output.is_error()), ("one\ntwo\nthree\n[exit status: 3]", true));
    assert_eq!(*pieces.lock().unwrap(), "one\ntwo\nthree\n");
}

#[tokio::test]
async fn only_the_end_of_a_long_output_is_kept() {
    let agent = shell(json!({ "active": true, "output_bytes": 100 }), json!({ "allow": ["shell(seq *)"] })).await;
    let text = agent.call("shell", line("seq 100000")).await.to_text();
    assert!(text.starts_with("[the first 588795 bytes are left out]\n") && text.ends_with("\n100000\n"), "{text}");
}

#[tokio::test]
async fn a_line_needs_each_of_its_commands_in_one_spelling() {
    let agent = allowing(json!({})).await;
    for (command, expected) in [
        ("cargo test 2>&1 | tail -n 20", &["cargo test", "tail -n 20"][..]),
        ("\"ls\"   -l a\\ b >/dev/null # list", &["ls -l 'a b'"]),
        ("(cd src && wc *.rs) || { echo 'no *'; }", &["cd src", "wc *.rs", "echo 'no *'"]),
        ("git show HEAD@{1}\nmake CC=gcc ~/x", &["git show 'HEAD@{1}'", "make CC=gcc ~/x"]),
        ("grep \"end$\" größe.txt", &["grep 'end$' größe.txt"]),
        ("printf '%s\\n' a", &["printf '%s\\n' a"]),
    ] {
        assert_eq!(needs(&agent, command).await.unwrap_or_default(), expected, "{command}");
    }
}

#[tokio::test]
async fn what_is_more_than_its_commands_is_asked_about_whatever_is_allowed() {
    let agent = allowing(json!({ "allow": ["shell(*)"] })).await;
    let deep = format!("{}ls{}", "$(".repeat(5000), ")".repeat(5000));
    let nested = "if ".repeat(20_000);
    for command in [
        "ls $(pwd)",
        "ls `pwd`",
        "ls \"$HOME\"",
        "ls $((1))",
        "ls <(pwd)",
        "ls > x",
        "ls >> x",
        "ls &> x",
        "ls >& x",
        "ls < x",
        "cat <<< x",
        "printf <<-\r;\"'\" & \"; x \" ",
        "cat <<E\nx\nE",
        "A=1 ls",
        "A=1",
        "a[0]=1",
        "ls {a,b}",
        "l? x",
        "ls 'open",
        "ls )",
        "# only",
        "eval ls",
        "f() { ls; }",
        "for a in b; do ls; done",
        "time ls",
        "ls\rpwd",
        "ls # a\\\npwd",
        "ls {PATH}>&1",
        "printf -v PATH x",
        "printf %n PATH",
        "test -v 'a[$(pwd)]'",
        "ls 99999999999>&1",
        &deep,
        &nested,
    ] {
        assert_eq!(needs(&agent, command).await, None, "{command}");
    }
}

#[tokio::test]
async fn every_builtin_of_this_bash_has_been_judged() {
    let harmless =
        [":", "[", "cd", "echo", "exit", "false", "help", "kill", "printf", "pwd", "test", "times", "true", "type"];
    let listed = std::process::Command::new("bash").args(["-c", "compgen -b -k"]).output().unwrap();
    let agent = allowing(json!({})).await;
    for name in String::from_utf8(listed.stdout).unwrap().lines() {
        assert_eq!(needs(&agent, &format!("'{name}' x")).await.is_some(), harmless.contains(&name), "{name}");
    }
}

#[tokio::test]
async fn a_denied_command_is_found_wherever_it_stands() {
    let agent = allowing(json!({ "allow": ["shell"], "deny": ["shell(rm *)"] })).await;
    for command in
        ["rm", "ls && 'r'm x", "echo \"$(rm x)\"", "rm x > y", "A=1 rm x", "if ls; then rm x; fi", "cat <(rm x)"]
    {
        let output = agent.call("shell", line(command)).approver(Answer::Once).await;
        assert!(output.to_text().contains("the rule `shell(rm *)`"), "{command}: {output:?}");
    }
}

#[tokio::test]
async fn a_yes_to_ls_for_the_session_is_no_yes_to_rm() {
    let agent = allowing(json!({})).await;
    let person = Person::saying(Answer::Session);
    let session = agent.session().approver(person.clone()).open().await.unwrap();
    for command in ["ls", "ls", "ls | wc", "ls; rm -f nothing"] {
        assert!(!session.call("shell", line(command)).await.is_error());
    }
    let asked: Vec<String> =
        person.asked().iter().map(|reach| reach.to_string().split(',').next().unwrap().into()).collect();
    assert_eq!(asked, ["only `ls`", "only `wc`", "only `rm -f nothing`"]);
}

/// Starts sleepers in the line's own group, in another group and in another session, and gives their ids.
#[cfg(target_os = "linux")]
async fn sleepers(ending: impl AsyncFnOnce(&helve_runtime::Session)) -> (helve::Output, Vec<String>) {
    let agent = allowing(json!({ "allow": ["shell"] })).await;
    let session = agent.session().open().await.unwrap();
    let mut events = session.events();
    let sleeper = "sh -c 'echo $$; exec sleep 9999'";
    let command = line(&format!("{sleeper} & timeout 9999 {sleeper} & setsid {sleeper} & wait"));
    let watching = async {
        let mut ids = Vec::new();
        while ids.len() < 3 {
            if let Event::Partial { text, .. } = events.next().await.unwrap() {
                ids.push(text.trim().to_owned());
            }
        }
        ending(&session).await;
        ids
    };
    tokio::join!(session.call("shell", command), watching)
}

#[cfg(target_os = "linux")]
fn assert_all_end(ids: &[String]) {
    let runs =
        |id: &String| std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    for _ in 0..6000 {
        if !ids.iter().any(runs) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("some of {ids:?} still run");
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn cancelling_ends_the_whole_tree() {
    let (output, ids) = sleepers(async |session| session.cancel()).await;
    assert_eq!(output.failure(), Some(Failure::Cancelled));
    assert_all_end(&ids);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_time_limit_ends_the_whole_tree_and_keeps_the_output() {
    let (output, ids) = sleepers(async |_| {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(601)).await;
        tokio::time::resume();
    })
    .await;
    assert_eq!(output.failure(), Some(Failure::TimedOut));
    assert!(output.to_text().contains(&ids[0]) && output.to_text().ends_with("after 600 s, the shell's time limit]"));
    assert_all_end(&ids);
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
