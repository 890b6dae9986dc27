//! Which hosts and addresses are reached.

use helve_ext_web::Resolver;
use serde_json::json;

use crate::server::Server;
use crate::{assert_error, fetch, resolving, text_of, web, with_loopback};

const PRIVATE: &str = "`allowed_private_addresses`";
const SPELLINGS_OF_LOOPBACK: [&str; 8] = [
    "127.0.0.1",
    "127.1",
    "2130706433",
    "0x7f.0.0.1",
    "0177.0.0.1",
    "127.0.0.1.",
    "１２７。０。０。１",
    "[::ffff:7f00:1]",
];

fn serving(text: &str) -> Server {
    let server = Server::start();
    server.page("/", "text/plain", text);
    server
}

#[tokio::test]
async fn loopback_is_refused_by_name_and_in_every_spelling() {
    let (server, agent) = (serving("private"), web(json!({})).start().await);
    for host in SPELLINGS_OF_LOOPBACK.into_iter().chain(["localhost", "public.test"]) {
        assert_error(&fetch(&agent, &server.url_as(host, "/")).await, PRIVATE);
    }
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn the_operator_can_allow_it() {
    let (server, agent) = (serving("private"), with_loopback(json!({})).start().await);
    for host in ["127.0.0.1", "2130706433", "wiki.test"] {
        assert_eq!(text_of(&fetch(&agent, &server.url_as(host, "/")).await), "private");
    }
}

#[tokio::test]
async fn a_name_that_resolves_to_ipv4_inside_ipv6_is_refused() {
    let resolver = Resolver::new(async |_| Ok(vec!["::ffff:127.0.0.1".parse().unwrap()]));
    let (server, agent) = (serving("private"), resolving(json!({}), resolver).start().await);
    assert_error(&fetch(&agent, &server.url_as("public.test", "/")).await, PRIVATE);
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn an_allowed_domain_opens_no_private_address() {
    let (server, agent) = (serving("private"), web(json!({ "allowed_domains": ["docs.test"] })).start().await);
    assert_error(&fetch(&agent, &server.url_as("docs.test", "/")).await, PRIVATE);
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn the_lists_of_domains_hold_at_first_and_at_each_redirect() {
    let config = json!({ "allowed_domains": ["docs.test"], "blocked_domains": ["play.docs.test"] });
    let (first, second, agent) = (Server::start(), serving("second"), with_loopback(config).start().await);
    for (host, reason) in [("other.test", "`allowed_domains`"), ("a.play.docs.test", "`blocked_domains`")] {
        first.redirect("/", "/again");
        first.redirect("/again", &second.url_as(host, "/"));
        assert_error(&fetch(&agent, &second.url_as(host, "/")).await, reason);
        assert_error(&fetch(&agent, &first.url_as("docs.test", "/")).await, reason);
    }
    assert_eq!(second.connections(), 0);
    assert_eq!(text_of(&fetch(&agent, &second.url_as("www.docs.test", "/")).await), "second");
}

#[tokio::test]
async fn other_schemes_and_passwords_are_refused_also_in_a_redirect() {
    let (first, second, agent) = (Server::start(), serving("second"), with_loopback(json!({})).start().await);
    for (url, reason) in [
        (second.url("/").replace("http", "ftp"), "must start with https://"),
        (format!("file://{}/Cargo.toml", env!("CARGO_MANIFEST_DIR")), "must start with https://"),
        (second.url("/").replace("//", "//me:hunter2@"), "a user or a password"),
    ] {
        first.redirect("/", &url);
        for output in [fetch(&agent, &url).await, fetch(&agent, &first.url("/")).await] {
            assert_error(&output, reason);
            assert!(!output.to_text().contains("hunter2"));
        }
    }
    assert_eq!(second.connections(), 0);
}

#[tokio::test]
async fn a_name_without_an_address_is_said_to_be_so() {
    let (server, agent) = (Server::start(), resolving(json!({}), Resolver::new(async |_| Ok(vec![]))).start().await);
    assert_error(&fetch(&agent, &server.url_as("gone.test", "/")).await, "can't be resolved");
}

#[tokio::test]
async fn an_entry_that_could_match_nothing_is_refused_at_once() {
    for (setting, entries) in [
        ("blocked_domains", &["https://docs.test", "docs.test/a", "docs.test:80", "ads.*", "a.test,b.test", ""][..]),
        ("allowed_domains", &["*", "a.test b.test"]),
        ("allowed_private_addresses", &["localhost", "127.0.0.1:80", "10.0.0.0/33"]),
    ] {
        for entry in entries {
            let agent = web(json!({ setting: ["127.0.0.1", entry] })).start().await;
            let found = agent.extensions().into_iter().find(|found| found.name() == "web").unwrap();
            let reason = found.reason().unwrap_or_default();
            assert!(reason.contains(&format!("entry 2 of the setting `{setting}`")), "{entry}: {reason}");
        }
    }
}

/// 127.0.0.2 stands in for a public address. Only Linux has it without setting up.
#[cfg(target_os = "linux")]
mod two_addresses {
    use std::net::{IpAddr, Ipv4Addr, TcpListener};
    use std::sync::atomic::{AtomicUsize, Ordering};

    use helve_runtime::testing::TestAgent;

    use super::*;

    const OPEN: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 2));
    const CLOSED: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

    /// The open server and the closed one. They have one port, so that either answer of a resolver leads to one of them.
    fn servers() -> (Server, Server) {
        let bind_both = |_| {
            let closed = TcpListener::bind((CLOSED, 0)).unwrap();
            let open = TcpListener::bind((OPEN, closed.local_addr().unwrap().port())).ok()?;
            Some((Server::on(open), Server::on(closed)))
        };
        let (open, closed) = (0..100).find_map(bind_both).unwrap();
        open.page("/", "text/plain", "open");
        closed.page("/", "text/plain", "closed");
        (open, closed)
    }

    async fn agent(resolver: Resolver) -> TestAgent {
        resolving(json!({ "allowed_private_addresses": [OPEN] }), resolver).start().await
    }

    #[tokio::test]
    async fn a_redirect_to_a_private_address_is_refused() {
        let (open, closed) = servers();
        let agent = agent(Resolver::new(async |_| Ok(vec![CLOSED]))).await;
        for host in SPELLINGS_OF_LOOPBACK.into_iter().chain(["inner.test"]) {
            open.redirect("/away", &closed.url_as(host, "/"));
            let output = fetch(&agent, &open.url("/away")).await;
            assert_error(&output, "it redirects, and 127.0.0.1 is a private");
        }
        assert_eq!(closed.connections(), 0);
    }

    #[tokio::test]
    async fn of_a_names_addresses_only_those_that_passed_are_tried() {
        let (open, closed) = servers();
        let agent = agent(Resolver::new(async |_| Ok(vec![CLOSED, OPEN]))).await;
        assert_eq!(text_of(&fetch(&agent, &open.url_as("both.test", "/")).await), "open");
        assert_eq!(closed.connections(), 0);
    }

    #[tokio::test]
    async fn a_name_that_changes_its_answer_gains_nothing() {
        let (open, closed) = servers();
        open.redirect("/again", "/");
        let lookups = AtomicUsize::new(0);
        let resolver = Resolver::new(move |_| {
            let address = if lookups.fetch_add(1, Ordering::SeqCst) == 0 { OPEN } else { CLOSED };
            async move { Ok(vec![address]) }
        });
        assert_error(&fetch(&agent(resolver).await, &open.url_as("fickle.test", "/again")).await, PRIVATE);
        assert_eq!((open.connections(), closed.connections()), (1, 0));
    }
}
