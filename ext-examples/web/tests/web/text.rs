//! What becomes of each kind of body.

use helve::Output;
use serde_json::json;

use crate::server::Server;
use crate::{assert_error, fetch, text_of, with_loopback};

async fn get(content_type: &str, body: impl AsRef<[u8]>) -> Output {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    server.page("/", content_type, body);
    fetch(&agent, &server.url("/")).await
}

async fn markdown(html: &str) -> String {
    text_of(&get("text/html", html).await)
}

#[tokio::test]
async fn a_page_is_its_address_its_title_and_markdown() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    let html = "<!doctype html><title> Tides &amp;\n times </title><h1>Tides</h1><p>High <b>water</b>\n at  six.
        See <a href='../moon?a=1&amp;b=2'>the moon</a>.<ul><li>Ebb<li>Flow</ul><pre><code>a  *b\n  c</code></pre>";
    server.redirect("/", "/sea/tides/");
    server.page("/sea/tides/", "text/html", html);
    let (page, moon) = (server.url("/sea/tides/"), server.url("/sea/moon?a=1&b=2"));
    let expected = format!(
        "URL: {page}\nTitle: Tides & times\n\n# Tides\n\nHigh water at six. See [the moon]({moon}).\n\n\
         - Ebb\n- Flow\n\n```\na  *b\n  c\n```"
    );
    assert_eq!(fetch(&agent, &server.url("/")).await.to_text(), expected);
}

#[tokio::test]
async fn what_a_reader_doesnt_see_is_left_out() {
    for unseen in [
        "<script>if (1 < 2) x('<p>')</script>",
        "<script src='x.js'/>",
        "<style>p { color: red }</style>",
        "<!-- x -->",
        "<div hidden><p>x</div>",
        "<template><p>x</template>",
        "<svg><title/><text>x</text></svg>",
        "<iframe>x</iframe>",
        "<img src='data:image/png;base64,AAAA'>",
    ] {
        assert_eq!(markdown(&format!("<p>a</p>{unseen}<p>b</p>")).await, "a\n\nb", "{unseen}");
    }
}

#[tokio::test]
async fn what_stands_in_for_scripts_and_pictures_is_kept() {
    let html = "<noscript><p>Plain version</p></noscript><img src='a.png' alt='A heron'>";
    assert_eq!(markdown(html).await, "Plain version\n\n(image: A heron)");
}

#[tokio::test]
async fn what_is_only_hidden_for_now_is_kept() {
    let html = "<div hidden=until-found>Folded</div><div hidden id='S:0'>Streamed</div>";
    assert_eq!(markdown(html).await, "Folded\n\nStreamed");
}

#[tokio::test]
async fn punctuation_is_not_escaped() {
    let html = r"<p>max_len: Vec&lt;T&gt; [1] R&amp;D $5 2*3 C:\dir ~/a <code>a\_b</code></p>";
    assert_eq!(markdown(html).await, r"max_len: Vec<T> [1] R&D $5 2*3 C:\dir ~/a `a\_b`");
}

#[tokio::test]
async fn styles_that_change_the_meaning_are_marked() {
    assert_eq!(markdown("10<sup>2</sup> for <s>$9</s> $7").await, "10^2 for ~~$9~~ $7");
}

#[tokio::test]
async fn options_dont_run_together() {
    assert_eq!(markdown("<select><option>Red</option><option>Blue</select>").await, "Red\n\nBlue");
}

#[tokio::test]
async fn links_follow_the_base_and_only_useful_ones_stay() {
    let html =
        "<base href='https://docs.test/a/'><a href=b>one</a> <a href='#top'>two</a> <a href='javascript:x()'>three</a>";
    assert_eq!(markdown(html).await, "[one](https://docs.test/a/b) two three");
}

#[tokio::test]
async fn a_link_is_one_line_and_stays_out_of_code() {
    let html = "<a href='https://docs.test/(a)'><p>one</p><p>two</p></a><pre><code><a href='/b'>three</a></code></pre>";
    assert_eq!(markdown(html).await, "[one two](https://docs.test/(a))\n\n```\nthree\n```");
}

#[tokio::test]
async fn a_table_keeps_every_cell() {
    let html = "<table><caption>Tides</caption><thead><tr><td><th>High<tbody><tr><th>Mon<td><p>6|7<p>am\
        <tfoot><tr><th>Mean<td>6</table>";
    assert_eq!(markdown(html).await, "Tides\n\n|  | High |\n|---|---|\n| Mon | 6\\|7 am |\n| Mean | 6 |");
}

#[tokio::test]
async fn a_table_that_lays_the_page_out_is_no_table() {
    assert_eq!(markdown("<table><tr><td>Menu<td><h1>Tides</h1><p>Text</table>").await, "Menu\n\n# Tides\n\nText");
}

#[tokio::test]
async fn the_declared_encoding_is_used() {
    let late = [format!("<!--{}--><meta charset=koi8-r>", " ".repeat(9000)).as_bytes(), b"\xed\xc9\xd2"].concat();
    for (content_type, body, expected) in [
        ("text/html; charset=ISO-8859-1", &b"\x84Gr\xf6\xdfe\x93"[..], "„Größe“"),
        ("Text/HTML ;Charset=\"Shift_JIS\";", b"\x93\xfa\x96\x7b", "日本"),
        ("text/plain; charset=windows-1251", b"\xcc\xe8\xf0", "Мир"),
        ("text/html", b"<meta charset='koi8-r'>\xed\xc9\xd2", "Мир"),
        ("text/html", b"<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=koi8-r'>\xed\xc9\xd2", "Мир"),
        ("text/html", &late, "Мир"),
        ("text/html", "<!-- <meta charset=koi8-r> --><meta charset=utf-16>Мир".as_bytes(), "Мир"),
        ("text/html; charset=nonsense", b"<meta charset=koi8-r>\xed\xc9\xd2", "Мир"),
        ("application/xhtml+xml", b"<?xml version='1.0' encoding='koi8-r'?><p>\xed\xc9\xd2</p>", "Мир"),
    ] {
        assert_eq!(text_of(&get(content_type, body).await), expected, "{content_type}");
    }
}

#[tokio::test]
async fn a_mark_beats_the_header_and_the_header_beats_a_meta() {
    let marked = "\u{feff}<meta charset=koi8-r>Мир";
    let utf_16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for body in [marked.as_bytes(), &utf_16, b"<meta charset=koi8-r>\xcc\xe8\xf0"] {
        assert_eq!(text_of(&get("text/html; charset=windows-1251", body).await), "Мир");
    }
}

#[tokio::test]
async fn an_encoding_that_nothing_names_is_guessed() {
    for content_type in ["text/html", "text/plain"] {
        for body in ["Grüße aus München".as_bytes(), b"Gr\xfc\xdfe aus M\xfcnchen"] {
            assert_eq!(text_of(&get(content_type, body).await), "Grüße aus München");
        }
    }
}

#[tokio::test]
async fn bytes_that_dont_fit_the_encoding_are_pointed_out() {
    let text = get("text/plain; charset=utf-8", b"K\xf6ln").await.to_text();
    assert!(text.contains("not valid UTF-8") && text.ends_with("K\u{fffd}ln"), "{text}");
}

#[tokio::test]
async fn other_text_comes_as_it_is() {
    let body = "{ \"tag\": \"<b>a_b</b> &amp;\",\n\t\"n\": 1.10 }\n";
    for content_type in ["text/plain", "application/json", "application/ld+json", "application/octet-stream", ""] {
        assert_eq!(text_of(&get(content_type, body).await), body, "{content_type}");
    }
}

#[tokio::test]
async fn html_without_a_type_is_recognised() {
    assert_eq!(text_of(&get("", "\n<!DOCTYPE html><h1>Tides</h1>").await), "# Tides");
}

#[tokio::test]
async fn binary_data_is_refused() {
    for (content_type, body, reason) in [
        ("image/png", &b"\x89PNG"[..], "not text but image/png"),
        ("application/pdf", b"%PDF-1.7", "not text but application/pdf"),
        ("application/octet-stream", b"%PDF-1.7", "binary data"),
        ("text/html", b"PK\x03\x04\0\0", "binary data"),
    ] {
        assert_error(&get(content_type, body).await, reason);
    }
}

#[tokio::test]
async fn a_page_without_text_says_so() {
    let output = get("text/html", "<div id=app></div><script>start()</script>").await;
    assert!(output.to_text().contains("the page has no text"), "{output:?}");
}

#[tokio::test]
async fn control_characters_dont_reach_a_terminal() {
    for content_type in ["text/html", "text/plain"] {
        let text = get(content_type, "<title>\u{1b}]0;a\u{7}</title>\u{1b}[2J&#27;\u{9b}b\r\n").await.to_text();
        assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
    }
}
