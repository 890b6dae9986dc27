//! Feeds as they are really published.

use serde_json::{Value, json};

use crate::reading;
use crate::server::Server;

async fn read(content_type: &str, body: impl AsRef<[u8]>) -> Value {
    let server = Server::start();
    server.serve("/news", &format!("200 OK\r\nContent-Type: {content_type}"), body);
    let agent = reading(json!({ "feeds": [server.url("/news")] })).start().await;
    let output = agent.call("feeds_read", json!({ "url": server.url("/news") })).await;
    output.value().cloned().unwrap_or_else(|| panic!("{}", output.to_text()))
}

fn titled(declared: Option<&str>, title: &[u8]) -> Vec<u8> {
    let declaration = declared.map(|label| format!("<?xml version='1.0' encoding='{label}'?>")).unwrap_or_default();
    [declaration.as_bytes(), b"<rss version=\"2.0\"><channel><title>", title, b"</title></channel></rss>"].concat()
}

#[tokio::test]
async fn an_encoding_that_is_only_in_the_header_is_used() {
    for (charset, title, expected) in [
        ("ISO-8859-1", &b"Gr\xf6\xdfe"[..], "Größe"),
        ("\"windows-1251\"", b"\xcc\xe8\xf0", "Мир"),
        ("Shift_JIS", b"\x93\xfa\x96\x7b", "日本"),
    ] {
        let feed = read(&format!("application/rss+xml; charset={charset}"), titled(None, title)).await;
        assert_eq!(feed["title"], expected);
    }
}

#[tokio::test]
async fn of_two_claims_the_believable_one_counts() {
    for (charset, declared, title, expected) in [
        ("koi8-r", Some("windows-1251"), &b"\xed\xc9\xd2"[..], "Мир"),
        ("utf-8", Some("windows-1251"), b"\xcc\xe8\xf0", "Мир"),
        ("utf-8", Some("iso-8859-1"), "Größe".as_bytes(), "Größe"),
        ("iso-8859-1", Some("windows-1251"), b"\xcc\xe8\xf0", "Мир"),
        ("iso-8859-1", Some("utf-8"), b"Gr\xf6\xdfe", "Größe"),
        ("iso-8859-1", None, "Größe".as_bytes(), "Größe"),
        ("no-such-encoding", Some("utf-16"), "Größe".as_bytes(), "Größe"),
    ] {
        let feed = read(&format!("text/xml; charset={charset}"), titled(declared, title)).await;
        assert_eq!(feed["title"], expected, "{charset} {declared:?}");
    }
}

#[tokio::test]
async fn utf_16_is_read_with_and_without_a_mark() {
    let text = String::from_utf8(titled(Some("UTF-16"), "Größe".as_bytes())).unwrap();
    for mark in ["\u{feff}", ""] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let body: Vec<u8> = format!("{mark}{text}").encode_utf16().flat_map(order).collect();
            assert_eq!(read("text/xml", body).await["title"], "Größe");
        }
    }
}

#[tokio::test]
async fn an_encoding_that_nothing_names_is_guessed() {
    let feed = read("text/xml", titled(None, b"Gr\xfc\xdfe aus M\xfcnchen und K\xf6ln")).await;
    assert_eq!(feed["title"], "Grüße aus München und Köln");
}

#[tokio::test]
async fn one_broken_character_spoils_no_other() {
    let feed = read("text/xml", titled(Some("utf-8"), b"Gr\xc3\xbc\xc3\x9fe aus K\xc3")).await;
    assert_eq!(feed["title"], "Grüße aus K\u{fffd}");
}

#[tokio::test]
async fn slips_in_the_markup_are_read_as_they_were_meant() {
    for (written, expected) in [
        ("Q & A", "Q & A"),
        ("R&D; AT&T && more &", "R&D; AT&T && more &"),
        ("caf&eacute;&nbsp;&mdash; &euro;5", "café\u{a0}— €5"),
        ("&copyright; &unknown; &; &#; &#xZ;", "&copyright; &unknown; &; &#; &#xZ;"),
        ("it&#146;s &#0; &#xD800; &#99999999999;", "it’s \u{fffd} \u{fffd} \u{fffd}"),
        ("1 < 2 <3 <&", "1 < 2 <3 <&"),
        ("&amp;eacute; &lt;b&gt; &#38; &quot;&apos;", "&eacute; <b> & \"'"),
        ("<![CDATA[a & b &eacute; < c]]><!-- & < -->", "a & b &eacute; < c"),
    ] {
        assert_eq!(read("text/xml", titled(None, written.as_bytes())).await["title"], expected);
    }
}

#[tokio::test]
async fn a_bare_ampersand_in_a_link_is_kept() {
    let rss =
        "<rss version='2.0'><channel><item><link>https://example.org/?a=1&copy=2&amp;b</link></item></channel></rss>";
    let atom = "<feed><entry><link href='https://example.org/?a=1&copy=2&amp;b'/></entry></feed>";
    for body in [rss, atom] {
        assert_eq!(read("text/xml", body).await["items"][0]["link"], "https://example.org/?a=1&copy=2&b");
    }
}

#[tokio::test]
async fn a_json_feed_is_not_taken_for_markup() {
    let body = json!({ "version": "https://jsonfeed.org/version/1.1", "title": "Q & A < &eacute;", "items": [] });
    assert_eq!(read("application/feed+json", body.to_string()).await["title"], "Q & A < &eacute;");
}
