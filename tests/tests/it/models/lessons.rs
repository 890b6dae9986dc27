//! What one refusal teaches must not harm other requests.

use helve::catalog::Wire;
use helve_vendors::png;
use serde_json::json;

use super::assert_has;
use crate::model_server::{ModelServer, Turn};
use crate::providers::agent;

#[tokio::test]
async fn a_models_words_in_an_error_are_not_taken_for_the_servers() {
    let quoting = Turn::frames([json!({"error": "error parsing tool call: raw='the context window has x > 500'"})]);
    let server = ModelServer::start(Wire::Ollama, [quoting, Turn::say("mended")]);
    assert_eq!(agent(&server, json!({}), None).await.run("Go.").await.reply(), "mended");
    assert_eq!(server.body(1)["options"]["num_ctx"], 32_768);
}

#[tokio::test]
async fn a_temperature_that_is_refused_for_its_value_or_its_level_leaves_others_alone() {
    for words in ["temperature: range: 0..1", "Unsupported parameter: 'temperature'"] {
        let server = ModelServer::start(Wire::OpenAi, [Turn::status(400, words), Turn::say("a"), Turn::say("b")]);
        let agent = agent(&server, json!({"thinking": "high"}), None).await;
        let session = agent.conversation().await;
        session.prompt("Go.").temperature(1.8).await.unwrap();
        session.set_thinking(helve::model::Thinking::Off);
        session.prompt("Go.").temperature(0.5).await.unwrap();
        assert_eq!((server.body(1).get("temperature"), &server.body(2)["temperature"]), (None, &json!(0.5)));
    }
}

#[tokio::test]
async fn a_lack_of_credit_teaches_no_output_limit() {
    let poor = Turn::status(402, "You requested up to 8000 max_tokens, but can only afford 812.");
    let server = ModelServer::start(Wire::OpenAiCompatible, [poor, Turn::say("rich")]);
    let agent = agent(&server, json!({"max_output_tokens": 8000}), None).await;
    assert_has(agent.run("Go.").await.error().unwrap(), &["afford"]);
    agent.run("Go.").await;
    assert_eq!(server.body(1)["max_tokens"], 8000);
}

#[tokio::test]
async fn a_picture_that_was_refused_in_one_message_is_sent_in_another() {
    for refusal in [Turn::status(400, "Could not process image"), Turn::body(413, "Request Entity Too Large")] {
        let server = ModelServer::start(Wire::Anthropic, [refusal, Turn::say("blind"), Turn::say("seen")]);
        let agent = agent(&server, json!({}), None).await;
        for prompt in ["Ann's.", "Bob's."] {
            agent.session().open().await.unwrap().prompt(prompt).attach(png(8, 8), "image/png").await.unwrap();
        }
        assert_eq!([0, 1, 2].map(|index| server.body(index).to_string().contains("iVBOR")), [true, false, true]);
    }
}

#[tokio::test]
async fn a_guess_that_changes_nothing_is_forgotten() {
    let vague = Turn::status(400, "we had to stop: no such effort");
    let server = ModelServer::start(Wire::OpenAiCompatible, [vague.clone(), vague, Turn::say("hi")]);
    let agent = agent(&server, json!({"thinking": "low"}), None).await;
    agent.conversation().await.prompt("Go.").stop_sequences(["END"]).await.unwrap();
    assert_eq!((&server.body(2)["stop"], server.body(2).get("reasoning_effort")), (&json!(["END"]), None));
}

#[tokio::test]
async fn a_schema_that_is_refused_goes_in_the_text_and_is_tried_again_the_next_time() {
    let answer = || Turn::say(r#"{"value": 3}"#);
    let server =
        ModelServer::start(Wire::OpenAi, [Turn::status(400, "Invalid schema for response_format"), answer(), answer()]);
    let agent = agent(&server, json!({}), None).await;
    for _ in 0..2 {
        assert_eq!(agent.conversation().await.prompt("Count.").output::<u8>().await.unwrap(), 3);
    }
    assert_has(&server.body(1)["input"], &["fits this JSON Schema"]);
    assert_eq!([0, 1, 2].map(|index| server.body(index).get("text").is_some()), [true, false, true]);
}

#[tokio::test]
async fn the_limit_that_messages_needs_leaves_room_in_a_small_window() {
    let server = ModelServer::start(Wire::Anthropic, [Turn::say("hi")]);
    agent(&server, json!({"context_window": 32_000}), None).await.run("Go.").await;
    assert_eq!(server.body(0)["max_tokens"], 6400);
}
