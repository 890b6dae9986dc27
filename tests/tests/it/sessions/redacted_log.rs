//! What the log keeps of a reply that holds a secret.

use super::*;

const MARKER: &str = "[helve:redacted]";

/// The reply as the log has it, where the variable of a provider holds this key.
async fn logged(key: &str, parts: impl IntoIterator<Item = Part>) -> Vec<Part> {
    let model = Script::new().reply(Reply::new(parts)).say("done");
    let agent = workshop(&Trace::default()).model(model).host(|host| host.env("OPENAI_API_KEY", key)).start().await;
    agent.session().id("s").open().await.unwrap().run("go").await.unwrap();
    agent.transcript("s").await.unwrap().messages()[1].parts().to_vec()
}

#[tokio::test]
async fn a_secret_across_two_texts_is_redacted() {
    let parts = logged("k3y-k3y", [Part::Text("It is k3y".into()), Part::Text("-k3y.".into())]).await;
    assert_eq!(parts, [Part::Text(format!("It is {MARKER}."))]);
}

#[tokio::test]
async fn only_the_reasoning_that_held_a_secret_loses_its_signature() {
    let signed = |text: &str| Reasoning::default().with_text(text).with_signature("sig").with_opaque(json!({"k": 1}));
    let reply = [Part::Reasoning(signed("it is k3y-k3y")), Part::Reasoning(signed("hm")), Part::Text("So.".into())];
    let parts = logged("k3y-k3y", reply).await;
    assert_eq!(parts[0], Part::Reasoning(Reasoning::default().with_text(format!("it is {MARKER}"))));
    assert_eq!(parts[1], Part::Reasoning(signed("hm")));
}

#[tokio::test]
async fn a_calls_arguments_stay_json_and_its_id_stays_whole() {
    let call = ToolCall::new("c_12345678", "look", r#"{"text": "a\u0031234567\u0038", "n": 12345678}"#);
    let parts = logged("12345678", [Part::Call(call)]).await;
    let arguments = json!({"text": format!("a{MARKER}"), "n": MARKER}).to_string();
    assert_eq!(parts, [Part::Call(ToolCall::new("c_12345678", "look", arguments))]);
}

#[tokio::test]
async fn a_call_without_a_secret_stays_as_the_model_wrote_it() {
    let call = Part::Call(ToolCall::new("c", "look", r#"{ "text" : "a" }"#));
    assert_eq!(logged("k3y-k3y", [call.clone()]).await, [call]);
}
