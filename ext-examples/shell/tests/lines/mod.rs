//! For any line that passes an allow rule, bash starts no other program and writes no file.
//!
//! The programs here only note that they were started. `SHELL_LINES=N` tries more lines.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use helve::Failure;
use serde_json::json;

use super::{allowing, line};

const ALLOWED: &[&str] = &["./good test", "./good test a", "echo", "printf", "test", "cd ."];
const JOINTS: &[&str] = &[" ; ", ";", " && ", "||", " | ", "|&", " & ", "\n", " ", " ", " ", " ", "", "", ""];
const PIECES: &[&str] = &[
    "./evil",
    "./good",
    "./good other",
    "test",
    "x",
    "-v",
    "%n",
    "%s",
    "a[",
    "]",
    "PATH",
    "=",
    "A=1",
    "+=",
    "'",
    "'",
    "\"",
    "\"",
    "\\",
    "\\\\",
    "\\\n",
    "\\'",
    "\\\"",
    "#",
    " #",
    "$",
    "$(",
    "$((",
    "$[",
    "${",
    "${x:-",
    "$'",
    "$\"",
    "`",
    "(",
    ")",
    "((",
    "))",
    "{",
    "}",
    "{ ",
    "; }",
    ",",
    "..",
    "<",
    ">",
    ">>",
    ">&",
    ">|",
    "<>",
    "&>",
    "<&",
    "<(",
    ">(",
    "<<",
    "<<<",
    "<<-",
    "2",
    "1",
    "2>&1",
    ">&2",
    ">&-",
    "/dev/null",
    ">/dev/null",
    "*",
    "?",
    "~",
    "!",
    "! ",
    "@(",
    "\r",
    "\t",
    "\u{a0}",
    "\u{2028}",
    "é",
    ";;",
    "if ",
    "then ",
    "fi",
    "time ",
    "coproc ",
    "eval ",
    "exec ",
    "[[ ",
    " ]]",
    "'a[$(./evil)]'",
    "$(./evil)",
    "`./evil`",
    "'; ./evil; '",
    "\"; ./evil; \"",
    "\n./evil\n",
    "; ./evil",
];

fn pick(random: &mut fastrand::Rng, from: &[&'static str]) -> &'static str {
    from[random.usize(..from.len())]
}

/// Allowed commands, with pieces of anything between them and inside their quotes.
fn generated(random: &mut fastrand::Rng) -> String {
    let mut text = String::new();
    for place in 0..random.usize(1..4) {
        text += if place == 0 { "" } else { pick(random, &JOINTS[..8]) };
        text += pick(random, ALLOWED);
        text += " ";
        for _ in 0..random.usize(..4) {
            let quote = pick(random, &["", "", "", "'", "\""]);
            let inner: String = (0..random.usize(1..3)).map(|_| pick(random, PIECES)).collect();
            text += &format!("{quote}{inner}{quote}{}", pick(random, JOINTS));
        }
    }
    text
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_that_passes_starts_nothing_else_and_writes_nothing() {
    let rules = ["shell(./good test *)", "shell(echo *)", "shell(printf *)", "shell(test *)", "shell(cd .)"];
    let agent = allowing(json!({ "allow": rules })).await;
    let (folder, notes) = (agent.working_dir(), tempfile::NamedTempFile::new().unwrap());
    for name in ["good", "evil"] {
        let script = format!("#!/bin/sh\necho \"{name} $1\" >> '{}'\n", notes.path().display());
        std::fs::write(folder.join(name), script).unwrap();
        std::fs::set_permissions(folder.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let files = names_in(folder);
    let count = std::env::var("SHELL_LINES").map_or(3000, |count| count.parse().unwrap());
    let (mut random, mut passed, mut started) = (fastrand::Rng::with_seed(20), 0, 0);
    for _ in 0..count {
        let command = generated(&mut random);
        std::fs::write(notes.path(), "").unwrap();
        let output = agent.call("shell", line(&command)).await;
        let noted = std::fs::read_to_string(notes.path()).unwrap();
        passed += usize::from(output.failure() != Some(Failure::Refused));
        started += noted.lines().count();
        assert!(noted.lines().all(|program| program == "good test"), "{command:?} started {noted:?}");
        // What bash says when it tries to start a program that isn't there.
        let text = output.to_text();
        assert!(!text.contains("command not found") && !text.contains("No such file"), "{command:?}: {text}");
        assert_eq!(names_in(folder), files, "{command:?}");
    }
    assert!(
        passed > count / 10 && passed < count * 9 / 10 && started > count / 20,
        "{passed} passed, {started} started"
    );
}
