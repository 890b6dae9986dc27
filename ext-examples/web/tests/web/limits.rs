//! Servers and pages that go too far, and reading a long page in parts.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use helve_ext_web::Resolver;
use helve_runtime::testing::TestAgent;
use serde_json::json;
use tokio::sync::Notify;

use crate::server::Server;
use crate::{assert_error, fetch, resolving, text_of, with_loopback};

const GZIP: &str = "200 OK\r\nContent-Type: text/plain\r\nContent-Encoding: gzip";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

async fn convert(html: String) -> helve::Output {
    let config = json!({ "part_chars": 100_000_000, "timeout_seconds": 100 });
    let (server, agent) = (Server::start(), with_loopback(config).start().await);
    server.page("/", "text/html", html);
    fetch(&agent, &server.url("/")).await
}

/// Moves the clock past the limit once the fetch has got as far as `stalled` says.
async fn assert_times_out(agent: &TestAgent, url: &str, stalled: &Notify) {
    let wait_it_out = async {
        stalled.notified().await;
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(31)).await;
        tokio::time::resume();
    };
    let (output, ()) = tokio::join!(fetch(agent, url), wait_it_out);
    assert_error(&output, "`timeout_seconds`");
}

#[tokio::test]
async fn the_size_limit_is_exact_and_counts_what_is_unpacked() {
    let (server, agent) = (Server::start(), with_loopback(json!({ "max_bytes": 5000 })).start().await);
    server.serve("/fits", GZIP, gzip(&[b'a'; 5000]));
    server.serve("/over", GZIP, gzip(&[b'a'; 5001]));
    assert_eq!(text_of(&fetch(&agent, &server.url("/fits")).await), "a".repeat(5000));
    assert_error(&fetch(&agent, &server.url("/over")).await, "`max_bytes` (5000)");
}

#[tokio::test]
async fn an_endless_body_is_cut_off() {
    let (server, agent) = (Server::start(), with_loopback(json!({ "max_bytes": 100_000 })).start().await);
    server.answer("/", |stream| {
        stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n")?;
        loop {
            stream.write_all(&[b'a'; 1000])?;
        }
    });
    assert_error(&fetch(&agent, &server.url("/")).await, "`max_bytes`");
}

#[tokio::test]
async fn a_length_past_the_limit_is_refused_unread() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    server.serve("/", "200 OK\r\nContent-Length: 9000000000", "");
    assert_error(&fetch(&agent, &server.url("/")).await, "`max_bytes`");
}

#[tokio::test]
async fn a_server_that_stalls_runs_out_of_time() {
    for sent in ["", "HTTP/1.0 200 OK\r\n\r\nthe start"] {
        let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
        let stalled = Arc::new(Notify::new());
        let signal = stalled.clone();
        server.answer("/", move |stream| {
            stream.write_all(sent.as_bytes())?;
            signal.notify_one();
            stream.read_exact(&mut [0])
        });
        assert_times_out(&agent, &server.url("/"), &stalled).await;
    }
}

#[tokio::test]
async fn a_resolver_that_stalls_runs_out_of_time() {
    let stalled = Arc::new(Notify::new());
    let signal = stalled.clone();
    let resolver = Resolver::new(move |_| {
        signal.notify_one();
        std::future::pending()
    });
    let (server, agent) = (Server::start(), resolving(json!({}), resolver).start().await);
    assert_times_out(&agent, &server.url_as("slow.test", "/"), &stalled).await;
}

#[tokio::test]
async fn ten_redirects_are_followed_and_no_more() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    server.page("/0", "text/plain", "arrived");
    for left in 1..=11 {
        server.redirect(&format!("/{left}"), &(left - 1).to_string());
    }
    assert_eq!(fetch(&agent, &server.url("/10")).await.to_text(), format!("URL: {}\n\narrived", server.url("/0")));
    assert_error(&fetch(&agent, &server.url("/11")).await, "more than 10 times");
}

#[tokio::test]
async fn a_bad_answer_is_an_error_that_says_why() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    for (head, reason) in [
        ("404 Not Found", "404 Not Found"),
        ("302 Found", "302 Found"),
        ("200 OK\r\nContent-Length: 50", "can't be read"),
        ("200 OK\r\nContent-Encoding: gzip", "can't be read"),
        ("200 OK\r\nContent-Encoding: br", "compressed as `br`"),
    ] {
        server.serve("/", head, "a few plain words");
        assert_error(&fetch(&agent, &server.url("/")).await, reason);
    }
}

#[tokio::test]
async fn deep_nesting_keeps_its_text_and_stays_small() {
    for tags in ["<div>", "<blockquote>", "<ol><li>", "<table><tr><td>", "<font size=2>", "<span>", "<pre><code>"] {
        let text = text_of(&convert(format!("{}<script>code</script>end", format!("{tags}x ").repeat(1000))).await);
        assert_eq!(text.matches('x').count(), 1000, "{tags}");
        assert!(text.contains("end") && !text.contains("code") && text.len() < 20_000, "{tags}: {}", text.len());
    }
}

#[tokio::test]
async fn misnesting_that_deepens_the_tree_is_refused() {
    assert_error(&convert("<form><div></form>".repeat(1000)).await, "nested too deeply");
}

#[tokio::test]
async fn too_many_tags_are_refused() {
    assert_error(&convert("<p>".repeat(400_001)).await, "more than 400000 tags");
}

#[tokio::test]
async fn nothing_is_repeated_until_it_multiplies_the_page() {
    let long = "a".repeat(20_000);
    for html in [
        format!("<base href='/{long}/'>{}", "<a href=x>x</a> ".repeat(2000)),
        format!("<p><a href='/{long}'>{}", "<p>x".repeat(2000)),
        format!("<table><tr><th>{long}{}", "<tr><td>x".repeat(2000)),
    ] {
        assert!(text_of(&convert(html).await).len() < 1_000_000);
    }
}

#[tokio::test]
async fn the_parts_of_a_page_add_up_to_it_as_it_was() {
    let mut random = fastrand::Rng::with_seed(2);
    let (server, agent) = (Server::start(), with_loopback(json!({ "part_chars": 100 })).start().await);
    for _ in 0..20 {
        let page: String = (0..random.usize(50..600))
            .map(|_| random.choice(['a', 'b', ' ', 'é', '日', '🦀', '\n']).unwrap())
            .collect();
        server.page("/", "text/plain", &page);
        let mut read = String::new();
        let mut next = Some(0);
        while let Some(offset) = next {
            let output = agent.call("web_fetch", json!({ "url": server.url("/"), "offset": offset })).await;
            server.page("/", "text/plain", "changed since");
            assert!(text_of(&output).chars().count() <= 100);
            read += &text_of(&output);
            let whole = output.to_text();
            next = whole.split_once("`offset` ").map(|(_, rest)| rest.split('.').next().unwrap().parse().unwrap());
        }
        assert_eq!(read, page);
    }
}

#[tokio::test]
async fn an_offset_past_the_end_names_the_length() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    server.page("/", "text/plain", "héllo");
    assert_error(&agent.call("web_fetch", json!({ "url": server.url("/"), "offset": 5 })).await, "only 5 characters");
}
