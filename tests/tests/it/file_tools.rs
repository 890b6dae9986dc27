//! What `read`, `write`, `edit`, `glob` and `grep` do.

use helve::{Failure, Mode};
use helve_runtime::Answer;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use crate::disk::{assert_says, put, savings, text_of};

async fn agent_with(mode: Mode, answer: Answer) -> TestAgent {
    let settings = json!({ "file_tools": ["read", "write", "edit", "glob", "grep"] });
    TestAgent::builder().host(|host| host.no_extensions()).settings(settings).mode(mode).answer(answer).start().await
}

pub async fn agent() -> TestAgent {
    agent_with(Mode::Guided, Answer::Once).await
}

pub async fn said(agent: &TestAgent, tool: &str, args: Value) -> String {
    agent.call(tool, args).await.to_text()
}

pub fn edit(old: &str, new: &str) -> Value {
    json!({ "path": "a.txt", "old_text": old, "new_text": new })
}

#[tokio::test]
async fn only_the_tools_that_were_asked_for_exist() {
    let agent = TestAgent::builder()
        .host(|host| host.no_extensions())
        .settings(json!({ "file_tools": ["grep"] }))
        .start()
        .await;
    assert_eq!(agent.call("grep", json!({ "pattern": "x" })).await.failure(), None);
    assert_eq!(agent.call("read", json!({ "path": "x" })).await.failure(), Some(Failure::UnknownTool));
}

#[tokio::test]
async fn writing_needs_approval_and_reading_does_not() {
    for agent in [agent_with(Mode::Guided, Answer::No).await, agent_with(Mode::Plan, Answer::Once).await] {
        put(agent.working_dir(), "a.txt", "one");
        assert_eq!(said(&agent, "read", json!({ "path": "a.txt" })).await, "one");
        let write = agent.call("write", json!({ "path": "a.txt", "content": "two" })).await;
        assert_eq!(write.failure(), Some(Failure::Refused));
        assert_eq!(agent.call("edit", edit("one", "two")).await.failure(), Some(Failure::Refused));
        assert_eq!(text_of(agent.working_dir(), "a.txt"), "one");
    }
}

#[tokio::test]
async fn read_gives_a_range_of_lines_an_image_or_a_reason() {
    let agent = agent().await;
    said(&agent, "write", json!({ "path": "new/folder/a.txt", "content": "1\n2\n3\n4\n" })).await;
    let range = |offset: u64, limit: u64| json!({ "path": "new/folder/a.txt", "offset": offset, "limit": limit });
    assert_eq!(said(&agent, "read", range(2, 2)).await, "2\n3\n\n[Lines 2 to 3 of 4. Go on with `offset` 4.]");
    assert_eq!(said(&agent, "read", range(4, u64::MAX)).await, "4\n");
    assert_says(&said(&agent, "read", range(5, 1)).await, &["the last line is 4"]);

    put(agent.working_dir(), "dot.png", b"\x89PNG\r\n\x1a\n\0\0");
    put(agent.working_dir(), "program", b"\x7fELF\x02\x01\0\0");
    std::fs::File::create(agent.working_dir().join("huge")).unwrap().set_len(1 << 30).unwrap();
    for (path, part) in [("dot.png", "image/png"), ("program", "not text"), ("huge", "32 MiB"), ("gone", "`gone`")] {
        assert_says(&said(&agent, "read", json!({ "path": path })).await, &[part]);
    }
}

#[tokio::test]
async fn edit_keeps_the_encoding_and_the_line_ends() {
    let agent = agent().await;
    let after = savings("café\nnew\nlines\nend\n");
    for ((saving, before), (_, after)) in savings("café\nold\nend\n").into_iter().zip(after) {
        put(agent.working_dir(), "a.txt", before);
        assert_says(&said(&agent, "read", json!({ "path": "a.txt" })).await, &["café"]);
        let result = said(&agent, "edit", edit("é\nold", "é\nnew\nlines")).await;
        assert_eq!(std::fs::read(agent.working_dir().join("a.txt")).unwrap(), after, "{saving}: {result}");
    }
}

#[tokio::test]
async fn edit_needs_one_match_unless_told_otherwise() {
    let agent = agent().await;
    put(agent.working_dir(), "a.txt", "x y x aaa");
    assert_says(&said(&agent, "edit", edit("z", "w")).await, &["not in the file"]);
    assert_says(&said(&agent, "edit", edit("x", "w")).await, &["2 times", "replace_all"]);
    assert_says(&said(&agent, "edit", edit("aa", "w")).await, &["2 times"]);
    said(&agent, "edit", json!({ "path": "a.txt", "old_text": "x", "new_text": "w", "replace_all": true })).await;
    assert_eq!(text_of(agent.working_dir(), "a.txt"), "w y w aaa");
}

#[tokio::test]
async fn edit_refuses_a_file_that_changed_since_this_session_read_it() {
    let agent = agent().await;
    let open = || agent.session().approver(Answer::Once).open();
    let (ours, theirs) = (open().await.unwrap(), open().await.unwrap());
    put(agent.working_dir(), "a.txt", "one two three");
    ours.call("read", json!({ "path": "./a.txt" })).await;
    assert_eq!(theirs.call("edit", edit("two", "TWO")).await.failure(), None);
    assert_says(&ours.call("edit", edit("one", "ONE")).await.to_text(), &["changed since you read it"]);

    ours.call("read", json!({ "path": "a.txt" })).await;
    ours.call("edit", edit("one", "ONE")).await;
    ours.call("edit", edit("three", "THREE")).await;
    assert_eq!(text_of(agent.working_dir(), "a.txt"), "ONE TWO THREE");
}

#[tokio::test]
async fn a_redacted_secret_is_never_written_back() {
    let agent = agent().await;
    let write = json!({ "path": "a.txt", "content": "KEY=[helve:redacted]" });
    for (_, before) in savings("KEY=1234\n") {
        put(agent.working_dir(), "a.txt", &before);
        assert_says(&said(&agent, "write", write.clone()).await, &["stands for a secret"]);
        assert!(agent.call("edit", edit("1234", "[helve:redacted]")).await.is_error());
        assert_eq!(std::fs::read(agent.working_dir().join("a.txt")).unwrap(), before);
    }
}

#[tokio::test]
async fn glob_lists_in_order_and_honours_gitignore() {
    let agent = agent().await;
    for name in ["src/b.rs", "src/deep/c.rs", "a.rs", "a.md", ".ci/d.rs", "target/e.rs", ".git/f.rs"] {
        put(agent.working_dir(), name, "");
    }
    put(agent.working_dir(), ".gitignore", "target/\n");
    let cases = [
        (json!({ "pattern": "*.rs" }), ".ci/d.rs\na.rs\nsrc/b.rs\nsrc/deep/c.rs"),
        (json!({ "pattern": "./src/*.rs" }), "src/b.rs"),
        (json!({ "pattern": "deep/*", "path": "src" }), "src/deep/c.rs"),
        (json!({ "pattern": "*", "path": "target" }), "target/e.rs"),
        (json!({ "pattern": "*.py" }), "No file matches."),
        (
            json!({ "pattern": "a.*", "limit": 1 }),
            "a.md\n[Only the first 1 are shown. Narrow the search, or raise `limit`.]",
        ),
    ];
    for (args, listed) in cases {
        assert_eq!(said(&agent, "glob", args).await, listed);
    }
    for pattern in ["[", "../*", &"{a,".repeat(5000), &format!("{}b{}", "{a,".repeat(5000), "}".repeat(5000))] {
        let output = agent.call("glob", json!({ "pattern": pattern })).await;
        assert_eq!(output.failure(), Some(Failure::Failed));
    }
}

#[tokio::test]
async fn grep_finds_lines_in_text_files_only() {
    let agent = agent().await;
    put(agent.working_dir(), "a.txt", "one\r\nTwo\r\n");
    put(agent.working_dir(), "b/c.md", "\u{feff}two\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    put(agent.working_dir(), "binary", b"two\n\0");
    put(agent.working_dir(), "long", "word ".repeat(100_000));
    assert_eq!(said(&agent, "grep", json!({ "pattern": "(?i)^two$" })).await, "a.txt:2:Two\nb/c.md:1:two");
    assert_eq!(said(&agent, "grep", json!({ "pattern": "o", "glob": "*.md" })).await, "b/c.md:1:two");
    assert_eq!(said(&agent, "grep", json!({ "pattern": "ne", "path": "a.txt" })).await, "a.txt:1:one");
    assert!((500..600).contains(&said(&agent, "grep", json!({ "pattern": "word" })).await.len()));
    assert_says(&said(&agent, "grep", json!({ "pattern": "o", "limit": 1 })).await, &["Only the first 1"]);
    assert_says(&said(&agent, "grep", json!({ "pattern": "(" })).await, &["not a valid regular expression"]);
}

fn log_with_a_late_nul(lines: usize) -> String {
    format!("error one\n{}\0\0error two\n", "all is well\n".repeat(lines))
}

#[tokio::test]
async fn grep_goes_on_past_a_late_nul_and_says_so() {
    let agent = agent().await;
    for lines in [100, 20_000] {
        put(agent.working_dir(), "app.log", log_with_a_late_nul(lines));
        let found = said(&agent, "grep", json!({ "pattern": "error" })).await;
        assert_says(&found, &["app.log:1:error one\n", &format!("app.log:{}:␀␀error two\n", lines + 2), "NUL"]);
    }
}

#[tokio::test]
async fn read_shows_a_late_nul_and_says_so() {
    let agent = agent().await;
    put(agent.working_dir(), "app.log", log_with_a_late_nul(100));
    let end = said(&agent, "read", json!({ "path": "app.log", "offset": 102 })).await;
    assert_eq!(end, "␀␀error two\n\n[␀ stands for a NUL character.]");
}

#[tokio::test]
async fn a_search_that_finds_nothing_names_the_binary_files_that_it_skipped() {
    let agent = agent().await;
    for number in 10..22 {
        put(agent.working_dir(), &format!("{number}.log"), log_with_a_late_nul(1));
    }
    let found = said(&agent, "grep", json!({ "pattern": "error" })).await;
    assert_says(&found, &["No line matches.", "binary", "10.log, 11.log", "19.log and 2 more", "`encoding`"]);
}

#[tokio::test]
async fn grep_shows_the_text_around_a_match_wherever_it_is_in_a_long_line() {
    let agent = agent().await;
    for filler in ["x", "word ", "é", "語", "🙂 "] {
        for (before, after) in [(0, 9000), (98, 9000), (495, 600), (499, 3), (9000, 9000), (9000, 0)] {
            put(agent.working_dir(), "a.js", format!("{}NEEDLE{}\n", filler.repeat(before), filler.repeat(after)));
            let found = said(&agent, "grep", json!({ "pattern": "NE+DLE" })).await;
            assert_says(&found, &[&format!("{}NEEDLE{}", filler.repeat(before.min(3)), filler.repeat(after.min(1)))]);
            assert!(found.contains('…') && found.chars().count() < 520, "{found}");
        }
    }
}

#[tokio::test]
async fn grep_shows_the_start_of_a_match_that_is_too_long_itself() {
    let agent = agent().await;
    put(agent.working_dir(), "a.js", format!("{}<{}>", "é".repeat(900), "y".repeat(900)));
    assert_says(&said(&agent, "grep", json!({ "pattern": "<y+>" })).await, &["a.js:1:…é", "é<yyy", "y…"]);
}

#[tokio::test]
async fn an_edit_that_would_pass_the_size_limit_changes_nothing() {
    let agent = agent().await;
    let before = "x".repeat(100_000);
    put(agent.working_dir(), "a.txt", &before);
    let args = json!({ "path": "a.txt", "old_text": "x", "new_text": "y".repeat(100_000), "replace_all": true });
    assert_says(&said(&agent, "edit", args).await, &["would be larger than 32 MiB"]);
    assert_eq!(text_of(agent.working_dir(), "a.txt"), before);
}
