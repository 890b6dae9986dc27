//! The file tools on files with LF, CRLF, CR or a mixture.

use serde_json::json;

use crate::disk::{assert_says, put, text_of};
use crate::file_tools::{agent, edit, said};

async fn after_replacing_all(before: &str, old: &str, new: &str) -> String {
    let agent = agent().await;
    put(agent.working_dir(), "a.txt", before);
    let args = json!({ "path": "a.txt", "old_text": old, "new_text": new, "replace_all": true });
    assert_says(&said(&agent, "edit", args).await, &["Replaced"]);
    text_of(agent.working_dir(), "a.txt")
}

#[tokio::test]
async fn each_passage_is_replaced_with_its_own_line_ends() {
    assert_eq!(after_replacing_all("k\r\nv\r\nk\nv\n", "k\nv", "K\nV").await, "K\r\nV\r\nK\nV\n");
    assert_eq!(after_replacing_all("k\rv\rk\nv", "k\nv", "K\n+\nV").await, "K\r+\rV\rK\n+\nV");
    assert_eq!(after_replacing_all("a\r\nb\nc\r\n", "a\nb\nc", "A\nB\nC").await, "A\r\nB\nC\r\n");
    assert_eq!(after_replacing_all("a\r\nb\r\nc\nb\n", "\nb", "").await, "a\r\nc\n");
}

#[tokio::test]
async fn new_lines_end_as_the_line_that_they_are_put_in() {
    assert_eq!(after_replacing_all("x\nx\r\nx", "x", "1\n2").await, "1\n2\n1\r\n2\r\n1\r\n2");
}

#[tokio::test]
async fn line_ends_can_be_converted_on_purpose() {
    assert_eq!(after_replacing_all("a\r\nb\r\n", "\r\n", "\n").await, "a\nb\n");
    assert_eq!(after_replacing_all("a\r\nb\r\n", "\r", "").await, "a\nb\n");
    assert_eq!(after_replacing_all("a\nb\r\n", "\n", "\r\n").await, "a\r\nb\r\n");
}

#[tokio::test]
async fn a_passage_typed_with_crlf_takes_the_files_line_ends() {
    assert_eq!(after_replacing_all("a\nb\n", "a\r\nb", "A\r\nB").await, "A\nB\n");
    assert_eq!(after_replacing_all("a\r\nb\r\n", "a\r\nb", "A\n+\nB").await, "A\r\n+\r\nB\r\n");
}

#[tokio::test]
async fn passages_that_differ_only_in_line_ends_are_not_unique() {
    let agent = agent().await;
    put(agent.working_dir(), "a.txt", "k\r\nv\r\nk\nv\n");
    assert_says(&said(&agent, "edit", edit("k\nv", "x")).await, &["2 times"]);
}

/// The same edit of the same text with LF alone is the oracle.
#[tokio::test]
async fn random_edits_change_the_letters_and_leave_every_line_end() {
    let agent = agent().await;
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..100 {
        let plain: Vec<char> = (0..24).map(|_| random.choice(['a', 'é', '\n']).unwrap()).collect();
        let ends: Vec<&str> = plain.iter().map(|_| random.choice(["\n", "\r\n"]).unwrap()).collect();
        let saved = |text: &str| -> String {
            text.chars().zip(&ends).map(|(c, end)| if c == '\n' { end.to_string() } else { c.to_string() }).collect()
        };
        let old = String::from_iter(&plain[random.usize(..20)..][..random.usize(1..5)]);
        let (plain, new) = (String::from_iter(plain), old.to_uppercase());
        put(agent.working_dir(), "a.txt", saved(&plain));
        said(&agent, "read", json!({ "path": "a.txt" })).await;
        said(&agent, "edit", json!({ "path": "a.txt", "old_text": old, "new_text": new, "replace_all": true })).await;
        assert_eq!(text_of(agent.working_dir(), "a.txt"), saved(&plain.replace(&old, &new)), "{old:?} in {plain:?}");
    }
}

#[tokio::test]
async fn read_and_grep_number_lines_alike_whatever_ends_them() {
    let agent = agent().await;
    put(agent.working_dir(), "a.txt", "one\rtwo\r\nthree\nfour\r");
    assert_eq!(said(&agent, "grep", json!({ "pattern": "^(two|four)$" })).await, "a.txt:2:two\na.txt:4:four");
    assert_eq!(said(&agent, "read", json!({ "path": "a.txt", "offset": 4 })).await, "four\r");
}

#[tokio::test]
async fn grep_counts_a_crlf_once_wherever_a_buffer_ends() {
    let agent = agent().await;
    for start in ["", "x"] {
        put(agent.working_dir(), "a.txt", format!("{start}{}end", "\r\n".repeat(100_000)));
        assert_eq!(said(&agent, "grep", json!({ "pattern": "end" })).await, "a.txt:100001:end");
    }
}

#[tokio::test]
async fn write_gives_the_line_end_that_the_file_mostly_had() {
    let agent = agent().await;
    let cases =
        [("a\r\nb\r\nc\n", "1\r\n2\r\n"), ("a\r\nb\nc\n", "1\n2\n"), ("1%\r2%\r3%\n", "1\n2\n"), ("", "1\n2\n")];
    for (before, after) in cases {
        put(agent.working_dir(), "a.txt", before);
        said(&agent, "write", json!({ "path": "a.txt", "content": "1\n2\n" })).await;
        assert_eq!(text_of(agent.working_dir(), "a.txt"), after, "{before:?}");
    }
}
