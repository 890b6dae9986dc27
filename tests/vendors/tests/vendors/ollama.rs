//! The mock of Ollama.

use helve_vendors::{Mock, Turn, Vendor};
use serde_json::{Value, json};

use crate::client::{frames, send};
use crate::edits::{ACCEPTED, Case, check, edit, look_schema, looker, pdf, png, verdict};

fn post(mock: &Mock, body: &Value) -> Vec<Value> {
    frames(&send(mock, "POST", "/api/chat", &[], body).1)
}

fn question(model: &str) -> Value {
    json!({
        "model": model,
        "stream": false,
        "tools": [{"type": "function", "function": {"name": "look", "parameters": look_schema()}}],
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Is it blue?"}],
    })
}

fn after_a_call(model: &str) -> (Mock, Value) {
    let (mock, mut body) = (Mock::start(Vendor::Ollama, 8000, looker), question(model));
    let reply = post(&mock, &body);
    edit(&mut body, &json!({"/messages/-": reply[0]["message"]}));
    edit(&mut body, &json!({"/messages/-": {"role": "tool", "tool_name": "look", "content": "Blue."}}));
    (mock, body)
}

fn check_second_request(cases: &[Case]) {
    check(cases, after_a_call, |mock, _, body| drop(post(mock, body)));
}

#[test]
fn every_model_accepts_a_good_conversation() {
    let models = Mock::start(Vendor::Ollama, 8000, looker).models();
    check_second_request(&models.iter().map(|model| (ACCEPTED, model.name, json!({}))).collect::<Vec<_>>());
}

#[test]
fn requests_are_checked() {
    check_second_request(&[
        ("unknown-model", "alder", json!({"/model": "fir"})),
        (ACCEPTED, "alder", json!({"/model": "alder:latest"})),
        ("missing-field", "alder", json!({"/model": null})),
        ("field-type", "alder", json!({"/messages/1/content": [{"type": "text", "text": "Is it?"}]})),
        ("field-type", "alder", json!({"/messages/2/tool_calls/0/function/arguments": "{}"})),
        ("field-type", "alder", json!({"/tools/0/function/parameters/properties/at": true})),
        ("option-type", "alder", json!({"/options": {"stop": "x"}})),
        ("format", "alder", json!({"/format": "yaml"})),
        ("think-value", "birch", json!({"/think": "xhigh"})),
        (ACCEPTED, "alder", json!({"/think": "max"})),
        ("no-thinking", "dogwood", json!({"/think": true})),
        (ACCEPTED, "dogwood", json!({"/think": false})),
        ("no-vision", "alder", json!({"/messages/1/images": [png(9, 9)]})),
        (ACCEPTED, "cedar", json!({"/messages/1/images": [png(9, 9)]})),
        ("unreadable-image", "cedar", json!({"/messages/1/images": [pdf()]})),
        ("field-type", "cedar", json!({"/messages/1/images": [format!("data:image/png;base64,{}", png(9, 9))]})),
    ]);
}

#[test]
fn silent_harm_is_noted() {
    check_second_request(&[
        ("ignored-field", "alder", json!({"/tool_choice": "required"})),
        ("ignored-field", "alder", json!({"/options": {"max_tokens": 9}})),
        ("unnamed-result", "alder", json!({"/messages/3/tool_name": null})),
        ("missing-thinking", "alder", json!({"/messages/2/thinking": null})),
        (ACCEPTED, "alder", json!({"/messages/2/thinking": null, "/messages/-": {"role": "user", "content": "Now?"}})),
        ("lost-schema", "alder", json!({"/tools/0/function/parameters/properties/at": {"$ref": "#/$defs/Place"}})),
        ("format-blocks-calls", "dogwood", json!({"/format": look_schema()})),
        (ACCEPTED, "alder", json!({"/format": look_schema()})),
    ]);
}

#[test]
fn the_window_is_num_ctx() {
    let (long, longer) = ("a".repeat(20_000), "a".repeat(40_000));
    check_second_request(&[
        ("dropped-messages", "alder", json!({"/messages/1/content": long})),
        (ACCEPTED, "alder", json!({"/messages/1/content": long, "/options": {"num_ctx": 8000}})),
        ("dropped-messages", "alder", json!({"/messages/1/content": longer, "/options": {"num_ctx": 99_000}})),
        ("overflow", "alder", json!({"/messages/1/content": long, "/truncate": false})),
        ("cut-prompt", "alder", json!({"/messages/3/content": long})),
        ("overflow", "alder", json!({"/messages/3/content": long, "/shift": false})),
    ]);
}

#[test]
fn the_model_does_not_see_what_is_dropped() {
    let mock = Mock::start(Vendor::Ollama, 8000, |seen| Turn::say(&format!("{} {}", seen.system, seen.texts.concat())));
    let mut body = question("alder");
    edit(
        &mut body,
        &json!({"/messages/1/content": "a".repeat(20_000), "/messages/-": {"role": "user", "content": "Now?"}}),
    );
    assert_eq!(post(&mock, &body)[0]["message"]["content"], "Be brief. Now?");
}

#[test]
fn a_reply_is_streamed_unless_told_not_to() {
    let (mock, mut body) = (Mock::start(Vendor::Ollama, 8000, looker), question("birch"));
    edit(&mut body, &json!({"/stream": null, "/think": false}));
    let lines = post(&mock, &body);
    let thinking: Vec<&str> = lines.iter().filter_map(|line| line["message"]["thinking"].as_str()).collect();
    assert_eq!(thinking, ["I shoul", "d look."]);
    assert_eq!(lines[2]["message"]["tool_calls"][0]["function"]["arguments"], json!({"at": "sky"}));
    assert_eq!(lines[3]["done_reason"], "stop");
}

#[test]
fn a_model_is_described() {
    let mock = Mock::start(Vendor::Ollama, 8000, looker);
    let model = &frames(&send(&mock, "POST", "/api/show", &[], &json!({"model": "cedar"})).1)[0];
    assert_eq!(model["capabilities"], json!(["completion", "tools", "vision", "thinking"]));
    assert_eq!(model["model_info"]["cedrus.context_length"], 8000);
}

#[test]
fn other_routes_are_not_found() {
    let mock = Mock::start(Vendor::Ollama, 8000, looker);
    assert_eq!((send(&mock, "GET", "/props", &[], &Value::Null).0, verdict(&mock)), (404, "no-route"));
}
