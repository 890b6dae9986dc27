//! Busy servers, errors' details, and fallback models.

use std::io::{Read, Write};
use std::time::Duration;

use helve::catalog::{Model, ProviderDefinition, Wire};
use helve::model::{ProviderError, ProviderErrorKind};
use helve_runtime::testing::{Run, Script, TestAgent};
use helve_runtime::{ErrorKind, Event};
use serde_json::{Value, json};

use super::{NoTools, assert_has, notices};
use crate::model_server::{ModelServer, Turn};
use crate::providers::agent;

fn waits(run: &Run) -> Vec<u64> {
    let waits = run.events().iter().filter_map(|event| match event {
        Event::Retry { wait_ms, .. } => Some(*wait_ms),
        _ => None,
    });
    waits.collect()
}

fn failing(times: usize, error: &ProviderError) -> Script {
    (0..times).fold(Script::new(), |script, _| script.fail(error.clone()))
}

#[tokio::test]
async fn five_overloads_are_waited_out() {
    let busy = Turn::status(529, "Overloaded").header("retry-after-ms", "1");
    let server = ModelServer::start(Wire::Anthropic, [vec![busy; 5], vec![Turn::say("at last")]].concat());
    assert_eq!(agent(&server, json!({}), None).await.run("Go.").await.reply(), "at last");
}

#[tokio::test(start_paused = true)]
async fn a_busy_model_gets_the_retry_time_and_any_other_five_attempts() {
    let busy = ProviderError::new(ProviderErrorKind::Busy, "busy");
    for error in [busy.clone(), busy.with_retry_after(Duration::ZERO)] {
        let run = TestAgent::builder().extension::<NoTools>().model(failing(50, &error)).start().await.run("Go.").await;
        assert_has(run.error().unwrap(), &["limits.retry_time"]);
        assert_eq!(waits(&run).len(), 9);
    }
    let model = failing(50, &ProviderError::transient("broken"));
    TestAgent::builder().extension::<NoTools>().model(model.clone()).start().await.run("Go.").await;
    assert_eq!(model.requests().len(), 5);
}

#[tokio::test]
async fn a_wait_that_is_asked_for_in_words_is_kept() {
    for (words, wait) in
        [("Please try again in 11s.", "11 s"), ("try again in 1m23.4s", "83 s"), ("Retry after 6 seconds", "6 s")]
    {
        let limited = json!({"type": "error", "error": {"code": "rate_limit_exceeded", "message": words}});
        let server = ModelServer::start(Wire::OpenAi, [Turn::frames([limited])]);
        let run = agent(&server, json!({"limits": {"retry_time": "5s"}}), None).await.run("Go.").await;
        assert_has(run.error().unwrap(), &[&format!("waiting {wait} more")]);
    }
    let limited = json!({"type": "error", "error": {"code": "rate_limit_exceeded", "message": "try again in 20ms"}});
    let server = ModelServer::start(Wire::OpenAi, [Turn::frames([limited]), Turn::say("hi")]);
    assert_eq!(waits(&agent(&server, json!({}), None).await.run("Go.").await), [20]);
}

#[tokio::test]
async fn the_servers_word_on_retrying_wins() {
    for (status, word, requests) in [(500, "false", 1), (400, "true", 2)] {
        let failure = Turn::status(status, "no").header("x-should-retry", word).header("retry-after", "0");
        let server = ModelServer::start(Wire::Anthropic, [failure, Turn::say("hi")]);
        agent(&server, json!({}), None).await.run("Go.").await;
        assert_eq!(server.requests().len(), requests);
    }
}

#[tokio::test]
async fn a_model_whose_call_its_provider_could_not_read_is_told_and_goes_on() {
    let error = json!({"error": {"code": "tool_use_failed", "message": "Failed to call a function.", "failed_generation": "<add a=1>"}});
    for failure in [Turn::body(400, &error), Turn::frames([error.clone()])] {
        let server = ModelServer::start(Wire::OpenAiCompatible, [failure.clone(), Turn::say("mended")]);
        assert_eq!(agent(&server, json!({}), None).await.run("Go.").await.reply(), "mended");
        assert_has(server.body(1), &["couldn't be read", "<add a=1>"]);

        let server = ModelServer::start(Wire::OpenAiCompatible, vec![failure; 9]);
        assert!(agent(&server, json!({}), None).await.run("Go.").await.error().is_some());
        assert_eq!(server.requests().len(), 4);
    }
}

#[tokio::test]
async fn an_error_has_all_that_the_server_said() {
    let raw = json!({"error": {"message": "the real cause"}}).to_string();
    let passed_on = json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw, "provider_name": "Acme"}}});
    let ending =
        json!({"stop_reason": "refusal", "stop_details": {"category": "cyber", "explanation": "It is about malware."}});
    let failures: [(Wire, Turn, &[&str]); 4] = [
        (Wire::OpenAiCompatible, Turn::body(400, passed_on), &["Acme said: the real cause"]),
        (Wire::OpenAi, Turn::status(400, "no").header("x-request-id", "req_77"), &["request id req_77"]),
        (Wire::Anthropic, Turn::body(400, json!({"error": {"message": "no"}, "request_id": "req_8"})), &["req_8"]),
        (
            Wire::Anthropic,
            Turn::frames([json!({"type": "message_delta", "delta": ending})]),
            &["cyber", "about malware"],
        ),
    ];
    for (wire, failure, parts) in failures {
        let server = ModelServer::start(wire, [failure]);
        assert_has(agent(&server, json!({}), None).await.run("Go.").await.error().unwrap(), parts);
    }
}

#[tokio::test]
async fn an_endless_error_is_read_no_further_than_its_start() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut connection, _) = listener.accept().unwrap();
        assert!(connection.read(&mut [0; 4096]).unwrap() > 0);
        connection.write_all(b"HTTP/1.1 400 No\r\n\r\n").unwrap();
        (0..).take_while(|_| connection.write_all(&[b'x'; 1 << 16]).is_ok()).count() << 16
    });
    let agent = TestAgent::builder().extension::<NoTools>().agent(|agent| agent.model("openai/m").base_url(url));
    let error = agent.start().await.run("Go.").await.error().unwrap().to_string();
    assert!(error.contains("HTTP 400: xxx") && error.len() < 2000, "{error}");
    // What the sockets' buffers took counts too.
    assert!(tokio::task::spawn_blocking(|| server.join().unwrap()).await.unwrap() < 64 << 20);
}

async fn with_fallbacks(first: &Script, spare: &Script, fallbacks: Value) -> TestAgent {
    let spare = ProviderDefinition::custom("spare", spare.clone()).with_models([Model::new("m")]);
    let agent = TestAgent::builder().extension::<super::Awkward>().model(first.clone());
    agent.host(|host| host.provider(spare)).settings(json!({"fallback_models": fallbacks})).start().await
}

#[tokio::test(start_paused = true)]
async fn a_fallback_keeps_the_run_and_the_next_starts_with_the_first_model() {
    let first = failing(5, &ProviderError::new(ProviderErrorKind::Busy, "overloaded")).say("back");
    let spare = Script::new().call("add", json!({"a": 1, "b": 2})).say("from the spare");
    let agent = with_fallbacks(&first, &spare, json!(["nobody/m", "spare/m"])).await;
    let run = agent.run("Go.").await;
    assert_eq!((run.reply(), run.results()), ("from the spare", vec!["sum 3"]));
    assert_has(notices(&run).concat(), &["`nobody/m` is passed over", "Going on with `spare/m`", "overloaded"]);
    assert_eq!((agent.run("Again.").await.reply(), first.requests().len()), ("back", 6));
}

#[tokio::test]
async fn when_every_model_fails_the_run_fails_and_the_log_says_so() {
    let (first, spare) =
        (failing(1, &ProviderError::fatal("no credit")).say("back"), failing(1, &ProviderError::fatal("gone")));
    let agent = with_fallbacks(&first, &spare, json!(["spare/m"])).await;
    assert_eq!(agent.run("Go.").await.error().unwrap().kind(), ErrorKind::Model);
    assert_eq!(agent.run("Again.").await.reply(), "back");
    let transcript = agent.transcript(agent.conversation().await.id()).await.unwrap();
    let [failed] = transcript.failures() else { panic!("{transcript:?}") };
    assert_eq!((failed.after(), failed.error()), (1, "spare/m: gone"));
    assert!(first.requests()[1].messages().iter().all(|message| !message.text().contains("gone")));
}

#[tokio::test]
async fn the_base_url_of_the_main_model_gets_no_other_providers_request() {
    let main = ModelServer::start(Wire::OpenAiCompatible, [Turn::status(400, "no"), Turn::status(400, "no")]);
    let other = ModelServer::start(Wire::Anthropic, [Turn::say("from the other")]);
    let fallbacks = json!(["openai-compatible/spare", "anthropic/m"]);
    let settings = json!({"fallback_models": fallbacks, "providers": {"anthropic": {"base_url": other.url()}}});
    assert_eq!(agent(&main, settings, None).await.run("Go.").await.reply(), "from the other");
    assert_eq!((main.requests().len(), &main.body(1)["model"]), (2, &json!("spare")));
}
