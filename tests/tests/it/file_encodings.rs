//! The file tools, and `ReadPath`, on files that aren't plain UTF-8.

use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use serde_json::json;

use crate::disk::{assert_says, put, savings, text_of};
use crate::file_tools::{agent, edit, said};

struct Sample {
    encoding: &'static str,
    text: &'static str,
    word: &'static str,
    /// The text as Python's codecs encode it.
    bytes: &'static [u8],
}

const SAMPLES: [Sample; 8] = [
    Sample {
        encoding: "windows-1252", text: "Größe: „Fuß“", word: "Fuß", bytes: b"Gr\xf6\xdfe: \x84Fu\xdf\x93"
    },
    Sample {
        encoding: "windows-1252",
        text: "Herr Müller zahlt 5 €",
        word: "Müller",
        bytes: b"Herr M\xfcller zahlt 5 \x80",
    },
    Sample {
        encoding: "windows-1250",
        text: "Příliš žluťoučký kůň",
        word: "kůň",
        bytes: b"P\xf8\xedli\x9a \x9elu\x9dou\xe8k\xfd k\xf9\xf2",
    },
    Sample {
        encoding: "windows-1251",
        text: "Привет, как дела",
        word: "дела",
        bytes: b"\xcf\xf0\xe8\xe2\xe5\xf2, \xea\xe0\xea \xe4\xe5\xeb\xe0",
    },
    Sample {
        encoding: "Shift_JIS",
        text: "日本語の表をソフトで見ます。",
        word: "表",
        bytes: b"\x93\xfa\x96{\x8c\xea\x82\xcc\x95\x5c\x82\xf0\x83\x5c\x83t\x83g\x82\xc5\x8c\xa9\x82\xdc\x82\xb7\x81B",
    },
    Sample {
        encoding: "EUC-JP",
        text: "これは日本語の表です",
        word: "日本語",
        bytes: b"\xa4\xb3\xa4\xec\xa4\xcf\xc6\xfc\xcb\xdc\xb8\xec\xa4\xce\xc9\xbd\xa4\xc7\xa4\xb9",
    },
    Sample {
        encoding: "GBK",
        text: "这是一个中文文件",
        word: "中文",
        bytes: b"\xd5\xe2\xca\xc7\xd2\xbb\xb8\xf6\xd6\xd0\xce\xc4\xce\xc4\xbc\xfe",
    },
    Sample {
        encoding: "EUC-KR",
        text: "한국어 문서입니다",
        word: "문서",
        bytes: b"\xc7\xd1\xb1\xb9\xbe\xee \xb9\xae\xbc\xad\xc0\xd4\xb4\xcf\xb4\xd9",
    },
];
const GERMAN: &Sample = &SAMPLES[0];
const JAPANESE: &Sample = &SAMPLES[4];

async fn agent_with_file(bytes: impl AsRef<[u8]>) -> TestAgent {
    let agent = agent().await;
    put(agent.working_dir(), "a.txt", bytes);
    agent
}

fn bytes_of(agent: &TestAgent) -> Vec<u8> {
    std::fs::read(agent.working_dir().join("a.txt")).unwrap()
}

async fn read(agent: &TestAgent) -> String {
    said(agent, "read", json!({ "path": "a.txt" })).await
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[tokio::test]
async fn read_gives_the_text_and_names_the_encoding() {
    for sample in SAMPLES {
        let shown = read(&agent_with_file(sample.bytes).await).await;
        assert!(shown.starts_with(&format!("{}\n[Read as {}, a guess", sample.text, sample.encoding)), "{shown}");
    }
    assert_eq!(read(&agent_with_file(utf16("\u{feff}Fuß 🙂")).await).await, "Fuß 🙂\n[The file is UTF-16LE.]");
}

#[tokio::test]
async fn grep_finds_a_word_and_names_the_encoding_also_after_much_ascii() {
    for sample in SAMPLES {
        let agent = agent_with_file(["plain line\n".repeat(20_000).as_bytes(), sample.bytes, b"\n"].concat()).await;
        let found = said(&agent, "grep", json!({ "pattern": sample.word })).await;
        assert_says(&found, &[&format!("a.txt:20001:{}\n", sample.text), &format!("a.txt as {}", sample.encoding)]);
    }
}

#[tokio::test]
async fn a_file_is_guessed_rightly_wherever_the_sample_of_it_ends() {
    for start in ["", "x"] {
        let agent = agent_with_file([start.as_bytes(), &JAPANESE.bytes.repeat(2500)].concat()).await;
        assert!(read(&agent).await.starts_with(&format!("{start}{}", JAPANESE.text.repeat(2500))));
    }
    for start in ["", "x", "xx"] {
        let text = format!("{start}{}", JAPANESE.text.repeat(2500));
        assert!(read(&agent_with_file(&text).await).await == text);
    }
}

#[tokio::test]
async fn edit_writes_new_text_in_the_files_encoding() {
    for sample in SAMPLES {
        let agent = agent_with_file([sample.bytes, b"\r\nold\r\n"].concat()).await;
        assert_says(&said(&agent, "edit", edit("old", sample.text)).await, &[sample.encoding]);
        assert_eq!(bytes_of(&agent), [sample.bytes, b"\r\n"].concat().repeat(2), "{}", sample.encoding);
    }
}

#[tokio::test]
async fn edit_never_matches_half_of_a_character() {
    // The second byte of 表 is that of a backslash.
    let agent = agent_with_file([JAPANESE.bytes, b" a\\b"].concat()).await;
    said(&agent, "edit", json!({ "path": "a.txt", "old_text": "\\", "new_text": "/", "replace_all": true })).await;
    assert_eq!(bytes_of(&agent), [JAPANESE.bytes, b" a/b"].concat());
}

#[tokio::test]
async fn a_wrong_guess_never_lets_edit_split_a_character() {
    // 表示 in Shift_JIS, which is too little to guess from.
    let agent = agent_with_file(b"\x95\\\x8e\xa6 a\\b").await;
    let slashes = json!({ "path": "a.txt", "old_text": "\\", "new_text": "/", "replace_all": true });
    read(&agent).await;
    assert_says(&said(&agent, "edit", slashes.clone()).await, &["only a guess", "line 1", "`encoding`"]);
    said(&agent, "read", json!({ "path": "a.txt", "encoding": "shift_jis" })).await;
    said(&agent, "edit", slashes).await;
    assert_eq!(bytes_of(&agent), b"\x95\\\x8e\xa6 a/b");
}

#[tokio::test]
async fn edit_refuses_a_character_that_the_encoding_would_drop_or_swap() {
    for (sample, character) in [(GERMAN, "表"), (JAPANESE, "🙂"), (JAPANESE, "¥"), (JAPANESE, "\u{2212}")] {
        let before = [sample.bytes, b" old"].concat();
        let agent = agent_with_file(&before).await;
        assert_says(&said(&agent, "edit", edit("old", character)).await, &[sample.encoding, "can't hold", character]);
        assert_eq!(bytes_of(&agent), before);
    }
}

#[tokio::test]
async fn edit_refuses_a_file_whose_other_bytes_would_change() {
    let cases = [
        // Shift_JIS has ≒ twice, and writes it as 81 E0.
        [JAPANESE.bytes, b" old\n\x87\x90"].concat(),
        b"\xef\xbb\xbfold\n\xff".to_vec(),
        [utf16("\u{feff}old\n"), vec![0x00, 0xd8]].concat(),
    ];
    for before in cases {
        let agent = agent_with_file(&before).await;
        assert_says(&said(&agent, "edit", edit("old", "new")).await, &["line 2"]);
        assert_eq!(bytes_of(&agent), before);
    }
}

#[tokio::test]
async fn utf8_that_ends_inside_a_character_is_still_utf8() {
    let shown = read(&agent_with_file(b"M\xc3\xbcller\n\xe2\x82").await).await;
    assert_says(&shown, &["Müller\n\u{fffd}", "Line 2 is not valid UTF-8"]);
}

#[tokio::test]
async fn a_wrong_guess_names_the_line_and_can_be_overruled() {
    let agent = agent_with_file(b"Herr M\xc3\xbcller\nstray \xff byte\n").await;
    assert_says(&read(&agent).await, &["line 2 is not UTF-8", "`encoding`"]);
    assert_says(&said(&agent, "grep", json!({ "pattern": "Müller" })).await, &["a.txt as ", "`encoding`"]);
    assert_says(&said(&agent, "read", json!({ "path": "a.txt", "encoding": "utf-8" })).await, &["Herr Müller"]);
    assert_eq!(said(&agent, "grep", json!({ "pattern": "Müller", "encoding": "UTF-8" })).await, "a.txt:1:Herr Müller");
}

#[tokio::test]
async fn a_given_encoding_leaves_utf8_alone() {
    let agent = agent_with_file("Müller").await;
    assert_eq!(said(&agent, "read", json!({ "path": "a.txt", "encoding": "utf-16le" })).await, "Müller");
}

#[tokio::test]
async fn an_unknown_encoding_is_refused_with_some_that_are_known() {
    let agent = agent_with_file(GERMAN.bytes).await;
    assert_says(&said(&agent, "read", json!({ "path": "a.txt", "encoding": "ansi" })).await, &["windows-1252"]);
}

#[tokio::test]
async fn utf16_with_no_mark_is_edited_once_it_is_read_as_that() {
    let agent = agent_with_file(utf16("one Fuß\n")).await;
    assert_says(&read(&agent).await, &["UTF-16 with no byte-order mark", "`encoding`"]);
    assert_says(&said(&agent, "read", json!({ "path": "a.txt", "encoding": "utf-16le" })).await, &["one Fuß"]);
    said(&agent, "edit", edit("one", "two")).await;
    assert_eq!(bytes_of(&agent), utf16("two Fuß\n"));
}

#[tokio::test]
async fn grep_finds_the_same_line_however_the_file_was_saved() {
    for (saving, bytes) in savings("café au lait\nend\n") {
        let found = said(&agent_with_file(bytes).await, "grep", json!({ "pattern": "^café.*lait$" })).await;
        assert!(found.lines().next().unwrap().ends_with(":café au lait"), "{saving}: {found}");
    }
}

#[tokio::test]
async fn grep_finds_a_letter_whose_accent_is_separate() {
    let agent = agent_with_file("Mu\u{308}ller\nMuller\nMÜLLER\n").await;
    let found = said(&agent, "grep", json!({ "pattern": "(?i)mü+ller" })).await;
    assert_eq!(found, "a.txt:1:Mu\u{308}ller\na.txt:3:MÜLLER");
}

#[tokio::test]
async fn edit_finds_a_letter_whose_accent_is_separate() {
    let agent = agent_with_file("Herr Mu\u{308}ller").await;
    said(&agent, "edit", edit("Müller", "Meier")).await;
    assert_eq!(text_of(agent.working_dir(), "a.txt"), "Herr Meier");
}

#[tokio::test]
async fn write_keeps_the_mark_the_encoding_and_the_line_ends() {
    for ((saving, before), (_, after)) in savings("café\nold\n").into_iter().zip(savings("café\nnew\nlines\n")) {
        let content = match saving {
            "no final newline" => "café\nnew\nlines",
            "blank lines around" => "\ncafé\nnew\nlines\n\n\n",
            _ => "café\nnew\nlines\n",
        };
        let agent = agent_with_file(before).await;
        said(&agent, "write", json!({ "path": "a.txt", "content": content })).await;
        assert_eq!(bytes_of(&agent), after, "{saving}");
    }
}

#[tokio::test]
async fn write_doubles_neither_a_mark_nor_a_cr() {
    let agent = agent_with_file("\u{feff}old\r\n").await;
    said(&agent, "write", json!({ "path": "a.txt", "content": "\u{feff}one\r\ntwo\n" })).await;
    assert_eq!(text_of(agent.working_dir(), "a.txt"), "\u{feff}one\r\ntwo\r\n");
}

#[tokio::test]
async fn write_turns_to_utf8_where_the_encoding_falls_short_and_says_so() {
    let agent = agent_with_file([GERMAN.bytes, b"\r\n"].concat()).await;
    let result = said(&agent, "write", json!({ "path": "a.txt", "content": "Fuß 表\n" })).await;
    assert_says(&result, &["now UTF-8", "windows-1252", "表"]);
    assert_eq!(text_of(agent.working_dir(), "a.txt"), "Fuß 表\r\n");
}

/// Reads files as an author would.
#[extension(name = "text-reader")]
struct Reader;

#[extension]
impl Reader {
    /// Gives a file's text.
    #[tool(read_only)]
    fn as_text(&self, file: ReadPath) -> Result<String> {
        Ok(file.read_text()?)
    }

    /// Gives a file as UTF-8.
    #[tool(read_only)]
    fn as_string(&self, file: ReadPath) -> Result<String> {
        Ok(file.read_to_string()?)
    }
}

async fn an_author_gets(tool: &str, bytes: impl AsRef<[u8]>) -> String {
    let agent = TestAgent::of::<Reader>().await;
    put(agent.working_dir(), "a.txt", bytes);
    said(&agent, tool, json!({ "file": "a.txt" })).await
}

#[tokio::test]
async fn read_text_gives_unicode_without_its_mark() {
    for bytes in ["Fuß\r\n".into(), "\u{feff}Fuß\r\n".into(), utf16("\u{feff}Fuß\r\n")] {
        assert_eq!(an_author_gets("as_text", bytes).await, "Fuß\r\n");
    }
}

#[tokio::test]
async fn read_to_string_keeps_the_mark() {
    assert_eq!(an_author_gets("as_string", "\u{feff}Fuß").await, "\u{feff}Fuß");
}

#[tokio::test]
async fn a_read_path_names_the_file_and_the_line_that_is_not_utf8() {
    for tool in ["as_text", "as_string"] {
        let refusal = an_author_gets(tool, [b"one\n", GERMAN.bytes].concat()).await;
        assert_says(&refusal, &["`a.txt`: line 2 is not UTF-8", "save the file as UTF-8"]);
    }
}
