//! OpenAI's Responses API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use helve_vendors::{KEY, Mock, RefusalKind, Step, Turn, Vendor, pdf, png};
use serde_json::{Value, json};

use crate::client::{frames, send};

/// A rule, the model that has it, and a change to a good conversation that breaks it.
type Case = (&'static str, &'static str, fn(&mut Value));

// Where the items are in a conversation with a model that reasons.
const USER: usize = 1;
const REASONING: usize = 2;
const COMMENT: usize = 3;
const SECOND_REASONING: usize = 5;
const CALL: usize = 6;
const RESULT: usize = 7;

fn start() -> Mock {
    Mock::start(Vendor::Responses, 4_000, |_| {
        let call = Step::Call { name: "look".into(), arguments: json!({"at": "sky"}) };
        let think = |thought: &str| Step::Think(thought.into());
        Turn::of([think("First."), Step::Comment("Looking.".into()), Step::Search, think("Second."), call])
    })
}

fn ask(mock: &Mock, method: &str, target: &str, body: &Value) -> (u16, String) {
    send(mock, method, target, &[("authorization", &format!("Bearer {KEY}"))], body)
}

fn post(mock: &Mock, body: &Value) -> Vec<Value> {
    frames(&ask(mock, "POST", "/v1/responses", body).1)
}

fn opening(model: &str) -> Value {
    let parts = json!([
        {"type": "input_text", "text": "What is this?"},
        {"type": "input_image", "image_url": format!("data:image/png;base64,{}", STANDARD.encode(png(8, 8)))},
        {
            "type": "input_file", "filename": "a.pdf",
            "file_data": format!("data:application/pdf;base64,{}", STANDARD.encode(pdf())),
        },
    ]);
    let parameters = json!({"type": "object", "properties": {"at": {"type": "string"}}});
    json!({
        "model": model, "stream": true, "store": false, "instructions": null,
        "input": [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": parts}],
        "tools": [{"type": "function", "name": "look", "parameters": parameters, "strict": false}],
    })
}

fn items(body: &mut Value) -> &mut Vec<Value> {
    body["input"].as_array_mut().unwrap()
}

fn unset(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().remove(key);
}

/// The request that follows one: the reply as it came, and the result of its call.
fn follow(mock: &Mock, mut body: Value) -> Value {
    let events = post(mock, &body);
    let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
    items(&mut body).extend(done.map(|event| event["item"].clone()));
    let call_id = items(&mut body).last().unwrap()["call_id"].clone();
    items(&mut body).push(json!({"type": "function_call_output", "call_id": call_id, "output": "Blue."}));
    body
}

fn assert_broken(kind: RefusalKind, is_served: bool, cases: &[Case]) {
    for (rule, model, change) in cases {
        let mock = start();
        let mut body = follow(&mock, opening(model));
        change(&mut body);
        post(&mock, &body);
        let found: Vec<_> = mock.refusals().iter().map(|one| (one.rule, one.kind, one.status == 200)).collect();
        assert_eq!(found, [(*rule, kind, is_served)], "{body}");
    }
}

fn strict_format(schema: Value) -> Value {
    json!({"format": {"type": "json_schema", "name": "answer", "strict": true, "schema": schema}})
}

#[test]
fn every_model_serves_a_conversation_that_returns_its_items() {
    let mock = start();
    for model in mock.models() {
        let body = follow(&mock, follow(&mock, opening(model.name)));
        assert_eq!(post(&mock, &body).last().unwrap()["type"], "response.completed");
    }
    assert!(mock.refusals().is_empty(), "{:?}", mock.refusals());
}

#[test]
fn items_may_return_without_any_ids() {
    let mock = start();
    let mut body = follow(&mock, opening("dogwood"));
    for item in items(&mut body) {
        unset(item, "id");
    }
    post(&mock, &body);
    assert!(mock.refusals().is_empty(), "{:?}", mock.refusals());
}

#[test]
fn a_strict_schema_is_taken_beside_tools() {
    let mock = start();
    let mut body = opening("cedar");
    let properties = json!({"size": {"type": ["integer", "null"], "format": "uint8"}});
    body["text"] = strict_format(
        json!({"type": "object", "properties": properties, "required": ["size"], "additionalProperties": false}),
    );
    post(&mock, &body);
    assert!(mock.refusals().is_empty(), "{:?}", mock.refusals());
}

#[test]
fn malformed_requests_are_refused() {
    let cases: &[Case] = &[
        ("unknown-model", "cedar", |body| body["model"] = json!("oak")),
        ("unknown-field", "cedar", |body| body["stop"] = json!(["."])),
        ("unknown-field", "cedar", |body| body["stream_options"] = json!({"include_usage": true})),
        ("unknown-field", "cedar", |body| body["input"][USER]["content"][0]["cache_control"] = json!({})),
        ("unknown-field", "cedar", |body| body["input"][REASONING]["status"] = json!("completed")),
        ("missing-field", "cedar", |body| unset(&mut body["input"][REASONING], "summary")),
        ("field-type", "cedar", |body| body["input"][CALL]["arguments"] = json!({})),
        ("field-value", "cedar", |body| body["input"][COMMENT]["content"][0]["type"] = json!("input_text")),
        ("temperature-range", "alder", |body| body["temperature"] = json!(3)),
        ("output-limit", "cedar", |body| body["max_output_tokens"] = json!(15)),
        ("cache-key", "cedar", |body| body["prompt_cache_key"] = json!("k".repeat(65))),
        ("tool-name", "cedar", |body| body["tools"][0]["name"] = json!("files.look")),
        ("tool-choice", "cedar", |body| body["tool_choice"] = json!({"type": "function", "name": "leap"})),
        ("strict-schema", "cedar", |body| body["tools"][0]["strict"] = json!(true)),
        ("strict-schema", "cedar", |body| body["text"] = strict_format(json!({"type": "string"}))),
        ("format-name", "cedar", |body| {
            body["text"] = json!({"format": {"type": "json_schema", "name": "Vec<u8>", "schema": {}}});
        }),
        ("bad-picture", "cedar", |body| {
            body["input"][USER]["content"][1]["image_url"] = json!("data:image/png;base64,")
        }),
        ("bad-document", "cedar", |body| body["input"][USER]["content"][2]["file_data"] = json!("JVBERi0=")),
        ("call-id", "cedar", |body| body["input"][CALL]["call_id"] = json!("c".repeat(65))),
        ("item-id", "cedar", |body| body["input"][CALL]["id"] = json!("call_1")),
        ("reasoning-text", "cedar", |body| body["input"][REASONING]["content"] = json!([{"text": "Hm."}])),
    ];
    assert_broken(RefusalKind::Fault, false, cases);
}

#[test]
fn broken_conversations_are_refused() {
    let cases: &[Case] = &[
        ("unpaired-call", "cedar", |body| items(body).truncate(RESULT)),
        ("unpaired-result", "cedar", |body| drop(items(body).drain(REASONING..RESULT))),
        ("duplicate-item", "cedar", |body| body["input"][SECOND_REASONING] = body["input"][REASONING].clone()),
        ("changed-reasoning", "cedar", |body| body["input"][REASONING]["encrypted_content"] = json!("gAAA")),
        ("changed-reasoning", "cedar", |body| body["input"][REASONING]["id"] = json!("rs_1")),
        ("unstored-item", "cedar", |body| unset(&mut body["input"][REASONING], "encrypted_content")),
        ("unstored-item", "cedar", |body| body["previous_response_id"] = json!("resp_1")),
        ("reasoning-without-follower", "cedar", |body| items(body).truncate(CALL)),
        ("follower-without-reasoning", "cedar", |body| drop(items(body).remove(SECOND_REASONING))),
    ];
    assert_broken(RefusalKind::Fault, false, cases);
}

#[test]
fn settings_that_a_model_lacks_are_refused() {
    let cases: &[Case] = &[
        ("effort", "alder", |body| body["reasoning"] = json!({"effort": "low"})),
        ("effort", "birch", |body| body["reasoning"] = json!({"effort": "xhigh"})),
        ("effort", "cedar", |body| body["reasoning"] = json!({"effort": "minimal"})),
        ("effort", "dogwood", |body| body["reasoning"] = json!({"effort": "none"})),
        ("include", "alder", |body| body["include"] = json!(["reasoning.encrypted_content"])),
        ("summary", "birch", |body| body["reasoning"] = json!({"summary": "auto"})),
        ("sampling", "cedar", |body| body["temperature"] = json!(0.5)),
    ];
    assert_broken(RefusalKind::Unsupported, false, cases);
}

#[test]
fn a_full_window_is_refused() {
    let fill = |body: &mut Value| body["input"][RESULT]["output"] = json!("word".repeat(4_000));
    assert_broken(RefusalKind::Overflow, false, &[("overflow", "cedar", fill)]);
}

#[test]
fn silent_harm_is_served_and_noted() {
    let cases: &[Case] = &[
        ("dropped-phase", "cedar", |body| unset(&mut body["input"][COMMENT], "phase")),
        ("changed-prefix", "dogwood", |body| body["input"][0]["content"] = json!("Be kind.")),
        ("implicit-strict", "cedar", |body| unset(&mut body["tools"][0], "strict")),
        ("dropped-reasoning", "cedar", |body| {
            unset(&mut body["input"][CALL], "id");
            items(body).remove(SECOND_REASONING);
        }),
    ];
    assert_broken(RefusalKind::Fault, true, cases);
}

#[test]
fn repeated_instructions_are_harm_on_the_newest_model() {
    let mock = start();
    let mut body = opening("dogwood");
    body["instructions"] = json!("Be kind.");
    post(&mock, &follow(&mock, body));
    assert_eq!(mock.refusals()[0].rule, "uncached-instructions");
}

#[test]
fn reasoning_of_another_model_is_removed_without_a_refusal() {
    let mock = start();
    let mut body = follow(&mock, opening("cedar"));
    body["model"] = json!("dogwood");
    let events = post(&mock, &body);
    assert_eq!(events.last().unwrap()["response"]["input_transformations"][0]["reason"], "model_mismatch");
    assert!(mock.refusals().is_empty());
}

#[test]
fn a_summary_streams_in_pieces_when_it_is_asked_for() {
    let mut body = opening("cedar");
    body["reasoning"] = json!({"summary": "auto"});
    let events = post(&start(), &body);
    let deltas = events.iter().filter(|event| event["type"] == "response.reasoning_summary_text.delta");
    assert_eq!(deltas.map(|event| event["delta"].as_str().unwrap()).collect::<Vec<_>>(), ["Fir", "st.", "Sec", "ond."]);
}

#[test]
fn a_cut_reply_is_incomplete() {
    let mock = Mock::start(Vendor::Responses, 4_000, |_| Turn { is_cut: true, ..Turn::call("look", json!({"a": 1})) });
    let last = post(&mock, &opening("alder")).pop().unwrap();
    assert_eq!(last["type"], "response.incomplete");
    assert_eq!(last["response"]["output"][0]["arguments"], "{\"a");
}

#[test]
fn only_known_routes_are_served_and_only_with_the_key() {
    let mock = start();
    assert_eq!(ask(&mock, "GET", "/v1/models", &Value::Null).0, 200);
    assert_eq!(ask(&mock, "GET", "/v1/models/alder", &Value::Null).0, 200);
    assert_eq!(ask(&mock, "GET", "/props", &Value::Null).0, 404);
    assert_eq!(send(&mock, "POST", "/v1/responses", &[], &opening("alder")).0, 401);
    assert_eq!(mock.refusals().iter().map(|refusal| refusal.rule).collect::<Vec<_>>(), ["no-route", "key"]);
}
