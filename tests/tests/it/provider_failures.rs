//! Which failures of a provider are tried again, and what the others say.

use std::time::Duration;

use helve::catalog::Wire;
use helve_runtime::testing::Run;
use helve_runtime::{Event, Events};
use serde_json::json;

use crate::model_server::{Ending, ModelServer, Turn};
use crate::providers::{KEY, agent};
use crate::workshop::{eventually, eventually_async, skip_time};

fn retries(run: &Run) -> Vec<(&str, u64)> {
    let retries = run.events().iter().filter_map(|event| match event {
        Event::Retry { reason, wait_ms, .. } => Some((reason.as_str(), *wait_ms)),
        _ => None,
    });
    retries.collect()
}

/// Runs a check for all wire formats side by side, as each waits between its attempts.
async fn on_every_wire<F: Future<Output = ()>>(check: impl Fn(Wire) -> F) {
    futures_util::future::join_all(Wire::ALL.iter().copied().map(check)).await;
}

/// Skips time from the first request until it is given up, and never while the second is under way.
async fn outlast_silence(server: &ModelServer, mut events: Events) {
    eventually(|| !server.requests().is_empty()).await;
    eventually_async("a retry", async || {
        let is_given_up = std::iter::from_fn(|| events.try_next()).any(|event| matches!(event, Event::Retry { .. }));
        if !is_given_up {
            skip_time(Duration::from_secs(181)).await;
        }
        is_given_up
    })
    .await;
}

async fn recovers(wire: Wire, ending: Ending, reason: &str) {
    let mut broken = Turn::call("add", json!({"a": 1, "b": 2})).ending(ending);
    broken.text = "half a thought".into();
    let server = ModelServer::start(wire, [broken, Turn::say("whole"), Turn::say("more")]);
    let agent = agent(&server, json!({}), None).await;
    let events = agent.conversation().await.events();
    let (run, ()) = tokio::join!(agent.run("Go."), async {
        if ending == Ending::Stall {
            outlast_silence(&server, events).await;
        }
    });
    assert_eq!(run.reply(), "whole", "{wire}: {:?}", run.error());
    assert!(retries(&run)[0].0.contains(reason), "{wire}: {:?}", retries(&run));
    assert!(run.results().is_empty(), "{wire} ran a call of the failed attempt");
    assert_eq!(server.body(0), server.body(1));
    agent.run("And?").await;
    assert!(!server.body(2).to_string().contains("half a"), "{wire} kept text of the failed attempt");
}

#[tokio::test]
async fn a_stream_that_ends_early_is_retried() {
    on_every_wire(|wire| recovers(wire, Ending::Cut, "ended before")).await;
}

#[tokio::test]
async fn an_error_inside_a_200_stream_is_retried() {
    on_every_wire(|wire| recovers(wire, Ending::Overload, "Overloaded")).await;
}

#[tokio::test]
async fn a_stream_that_stalls_is_retried() {
    // One at a time, as they share the clock.
    for &wire in Wire::ALL {
        recovers(wire, Ending::Stall, "model_silence").await;
    }
}

#[tokio::test]
async fn rate_limits_and_overloads_are_retried_after_the_wait_that_they_ask_for() {
    on_every_wire(|wire| async move {
        let turns = [
            Turn::status(429, "slow down").header("Retry-After", "1"),
            Turn::status(529, "busy").header("retry-after-ms", "20"),
            Turn::body(429, json!({"error": {"message": "quota", "details": [{"retryDelay": "0.03s"}]}})),
            Turn::body(502, "<h1>Bad\ngateway</h1>").header("Retry-After", "Sun, 06 Nov 1994 08:49:37 GMT"),
            Turn::say("at last"),
        ];
        let server = ModelServer::start(wire, turns);
        let run = agent(&server, json!({}), None).await.run("Go.").await;
        assert_eq!(run.reply(), "at last", "{wire}: {:?}", run.error());
        let (reasons, waits): (Vec<_>, Vec<_>) = retries(&run).into_iter().unzip();
        assert_eq!(waits, [1000, 20, 30, 0], "{wire}");
        assert!(reasons[0].contains("429: slow down") && reasons[3].contains("Bad gateway"), "{reasons:?}");
    })
    .await;
}

#[tokio::test]
async fn retries_end_with_their_budget() {
    let busy = |wait| Turn::status(529, "busy").header("Retry-After", wait);
    for (wait, requests) in [("0", 3), ("86400", 1)] {
        let server = ModelServer::start(Wire::Anthropic, vec![busy(wait); 9]);
        let run = agent(&server, json!({"limits": {"model_attempts": 3}}), None).await.run("Go.").await;
        assert!(run.error().unwrap().to_string().contains("529: busy"));
        assert_eq!(server.requests().len(), requests);
    }
}

#[tokio::test]
async fn what_would_fail_again_is_not_retried_and_names_its_cause() {
    let too_long = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "prompt is wrong"}});
    let no_credit = json!({"error": {"code": "insufficient_quota", "message": "no credit left"}});
    let failures = [
        (Turn::status(400, "no such field \u{1b}[2J"), r"400: no such field \u{1b}[2J"),
        (Turn::status(401, &format!("{KEY} is wrong")), "401: [helve:redacted] is wrong"),
        (Turn::body(404, ""), "check the model's name and the base URL"),
        (Turn::body(307, "").header("Location", "/elsewhere"), "redirects aren't followed"),
        (Turn::body(429, no_credit), "no credit left"),
        (Turn::frames([too_long]), "prompt is wrong [invalid_request_error]"),
    ];
    for &wire in Wire::ALL {
        for (failure, cause) in &failures {
            let server = ModelServer::start(wire, [failure.clone(), Turn::say("never")]);
            let error = agent(&server, json!({}), None).await.run("Go.").await.error().unwrap().to_string();
            assert!(error.contains(cause) && !error.contains(KEY), "{wire}: {error}");
            assert_eq!(server.requests().len(), 1, "{wire}: {error}");
        }
    }
}

#[tokio::test]
async fn a_page_in_place_of_a_stream_is_an_error() {
    for &wire in Wire::ALL {
        let server = ModelServer::start(wire, [Turn::body(200, "<html>\n\nWelcome</html>")]);
        let run = agent(&server, json!({"limits": {"model_attempts": 1}}), None).await.run("Go.").await;
        let error = run.error().unwrap().to_string();
        assert!(error.contains("this API"), "{wire}: {error}");
    }
}
