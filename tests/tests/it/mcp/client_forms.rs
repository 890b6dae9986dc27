//! The review of a server's form.

use serde_json::{Value, json};

use super::client::{connected, mock, person, sandbox};

/// What the server received, and the last question that the person was asked.
async fn filled_in(answers: &[&'static str]) -> (Value, String) {
    let sandbox = sandbox(json!({ "m": mock(&[]) }));
    let agent = connected(&sandbox).await;
    let fields = json!({ "age": { "type": "integer" }, "city": { "type": "string" } });
    let person = person(answers);
    let output = agent.call("mcp__m__ask", json!({ "type": "object", "properties": fields })).ui(person.clone()).await;
    agent.close().await;
    let last_question = format!("{:?}", person.1.lock().unwrap().last());
    (serde_json::from_str(&output.to_text()).unwrap(), last_question)
}

#[tokio::test]
async fn a_form_is_shown_and_can_be_changed_before_it_is_sent() {
    let (received, review) = filled_in(&["3", "Oslo", "Change age", "30", "Send"]).await;
    assert_eq!(received, json!({ "action": "accept", "content": { "age": 30, "city": "Oslo" } }));
    assert!(review.contains("age: 30") && review.contains("Oslo"), "{review}");
}

#[tokio::test]
async fn nothing_of_a_form_is_sent_unless_the_person_says_so() {
    assert_eq!(filled_in(&["3", "Oslo", "Decline"]).await.0, json!({ "action": "decline" }));
    assert_eq!(filled_in(&["3", "Oslo"]).await.0, json!({ "action": "cancel" }));
}
