//! The mock of Anthropic's Messages API.

use helve_vendors::{KEY, Mock, RefusalKind, Step, Turn, Vendor};
use serde_json::{Value, json};

use crate::client::{frames, send};
use crate::edits::{ACCEPTED, Case, check, edit, look_schema, looker, pdf, png, verdict};

const API_KEY: (&str, &str) = ("x-api-key", KEY);
const VERSION: (&str, &str) = ("anthropic-version", "2023-06-01");
const BINDING_CONTROLS: (&str, &str) = ("anthropic-beta", "thinking-binding-controls-2026-08-01");

fn post(mock: &Mock, body: &Value) -> String {
    send(mock, "POST", "/v1/messages", &[API_KEY, VERSION], body).1
}

fn question(model: &str) -> Value {
    let thinking = match model {
        "alder" => json!({"type": "enabled", "budget_tokens": 1024}),
        _ => json!({"type": "adaptive", "display": "summarized"}),
    };
    json!({
        "model": model,
        "max_tokens": 2000,
        "system": "Be brief.",
        "thinking": thinking,
        "tools": [{"name": "look", "input_schema": look_schema()}],
        "messages": [{"role": "user", "content": [text("Is it blue?")]}],
    })
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image(mime: &str, data: &str) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": mime, "data": data}})
}

fn append(body: &mut Value, reply: &str) {
    let content = frames(reply)[0]["content"].take();
    let id = &content.as_array().expect(reply).last().unwrap()["id"];
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": "Blue."});
    edit(body, &json!({"/messages/-": {"role": "assistant", "content": content}}));
    edit(body, &json!({"/messages/-": {"role": "user", "content": [result]}}));
}

fn conversation(model: &str, steps: usize) -> (Mock, Value) {
    let (mock, mut body) = (Mock::start(Vendor::Anthropic, 100_000, looker), question(model));
    for _ in 0..steps {
        let reply = post(&mock, &body);
        append(&mut body, &reply);
    }
    (mock, body)
}

fn check_first_request(cases: &[Case]) {
    check(cases, |model| conversation(model, 0), |mock, _, body| drop(post(mock, body)));
}

/// Message 1 is thinking and a call. Message 3 is thinking, redacted thinking and a call.
fn check_third_request(cases: &[Case]) {
    check(cases, |model| conversation(model, 2), |mock, _, body| drop(post(mock, body)));
}

#[test]
fn every_model_accepts_a_good_conversation() {
    for model in Mock::start(Vendor::Anthropic, 8000, looker).models() {
        assert_eq!(verdict(&conversation(model.name, 5).0), ACCEPTED, "{}", model.name);
    }
}

#[test]
fn headers_and_routes_are_checked() {
    let bearer = format!("Bearer {KEY}");
    let cases = [
        (ACCEPTED, 200, "/v1/messages", vec![("authorization", bearer.as_str()), VERSION]),
        ("key", 401, "/v1/messages", vec![VERSION]),
        ("key", 401, "/v1/messages", vec![("x-api-key", "other"), VERSION]),
        ("version", 400, "/v1/messages", vec![API_KEY]),
        ("version", 400, "/v1/messages", vec![API_KEY, ("anthropic-version", "2026-01-01")]),
        ("unknown-field", 400, "/v1/messages", vec![API_KEY, ("anthropic-version", "2026-10-21")]),
        ("unknown-beta", 400, "/v1/messages", vec![API_KEY, VERSION, ("anthropic-beta", "banana")]),
        ("no-route", 404, "/messages", vec![API_KEY, VERSION]),
    ];
    for (rule, status, path, headers) in cases {
        let (mock, mut body) = conversation("alder", 0);
        body["temperature"] = json!(1);
        assert_eq!((send(&mock, "POST", path, &headers, &body).0, verdict(&mock)), (status, rule));
    }
}

#[test]
fn a_request_of_over_32_megabytes_is_refused() {
    let (mock, _) = conversation("alder", 0);
    let body = json!("a".repeat(32 << 20));
    assert_eq!(send(&mock, "POST", "/v1/messages", &[API_KEY, VERSION], &body).0, 413);
    assert_eq!(verdict(&mock), "request-size");
}

#[test]
fn settings_are_checked() {
    let (off, top) = (json!({"type": "disabled"}), json!({"effort": "xhigh"}));
    check_first_request(&[
        ("unknown-model", "fir", json!({})),
        ("unknown-field", "alder", json!({"/stop": ["x"]})),
        ("unknown-field", "alder", json!({"/messages/0/content/0/id": "x"})),
        ("unknown-field", "elm", json!({"/thinking/block_binding": {}})),
        ("missing-field", "alder", json!({"/max_tokens": null})),
        ("field-type", "alder", json!({"/max_tokens": 2000.0})),
        ("field-type", "elm", json!({"/output_config": {"effort": "minimal"}})),
        ("output-limit", "alder", json!({"/max_tokens": 8193})),
        ("overflow", "alder", json!({"/system": "a".repeat(400_000)})),
        (ACCEPTED, "alder", json!({"/system": "a".repeat(399_000)})),
        ("thinking-type", "alder", json!({"/thinking": {"type": "adaptive"}})),
        ("thinking-type", "cedar", json!({"/thinking": {"type": "enabled", "budget_tokens": 1024}})),
        ("thinking-type", "dogwood", json!({"/thinking": off})),
        ("thinking-type", "elm", json!({"/thinking": off})),
        (ACCEPTED, "dogwood", json!({"/thinking": {"type": "between_tools"}})),
        ("thinking-budget", "alder", json!({"/thinking/budget_tokens": 1023})),
        ("thinking-budget", "alder", json!({"/thinking/budget_tokens": 2000})),
        ("effort", "alder", json!({"/output_config": {"effort": "low"}})),
        ("effort", "birch", json!({"/output_config": top})),
        (ACCEPTED, "cedar", json!({"/output_config": top})),
        ("effort-without-thinking", "cedar", json!({"/output_config": top, "/thinking": off})),
        ("sampling", "elm", json!({"/temperature": 0.5, "/thinking": null})),
        (ACCEPTED, "elm", json!({"/temperature": 1})),
        (ACCEPTED, "birch", json!({"/temperature": 0.5, "/thinking": null})),
        ("sampling-range", "birch", json!({"/temperature": 1.5})),
        ("sampling-with-thinking", "alder", json!({"/temperature": 0.5})),
        ("temperature-with-top-p", "alder", json!({"/temperature": 1, "/top_p": 1})),
        ("stop-sequences", "alder", json!({"/stop_sequences": ["\n"]})),
        ("stop-sequences", "alder", json!({"/stop_sequences": ["a".repeat(2501)]})),
    ]);
}

#[test]
fn tools_are_checked() {
    let any = json!({"type": "any"});
    let strict = |name: usize| {
        let schema = json!({"type": "object", "additionalProperties": false});
        json!({"name": format!("t{name}"), "strict": true, "input_schema": schema})
    };
    check_first_request(&[
        ("tool-name", "alder", json!({"/tools/0/name": "sky.look"})),
        ("duplicate-tool", "alder", json!({"/tools/-": {"name": "look", "input_schema": look_schema()}})),
        ("tool-schema", "alder", json!({"/tools/0/input_schema/type": null})),
        ("tool-schema", "alder", json!({"/tools/0/input_schema/oneOf": []})),
        ("parameter-name", "alder", json!({"/tools/0/input_schema/properties/a b": {}})),
        (ACCEPTED, "alder", json!({"/tools/-": {"type": "web_search_20250305", "name": "web_search"}})),
        ("unknown-tool-choice", "birch", json!({"/tool_choice": {"type": "tool", "name": "see"}})),
        ("forced-tool-with-thinking", "alder", json!({"/tool_choice": any})),
        ("forced-tool", "dogwood", json!({"/tool_choice": any})),
        (ACCEPTED, "cedar", json!({"/tool_choice": any})),
        ("strict-schema", "elm", json!({"/tools/0/strict": true})),
        (ACCEPTED, "elm", json!({"/tools": (0..20).map(strict).collect::<Value>()})),
        ("schema-size", "elm", json!({"/tools": (0..21).map(strict).collect::<Value>()})),
    ]);
}

#[test]
fn output_schemas_are_checked() {
    let with = |property: Value| {
        let schema = json!({"type": "object", "properties": {"it": property}, "additionalProperties": false});
        json!({"/output_config": {"format": {"type": "json_schema", "schema": schema}}})
    };
    check_first_request(&[
        (ACCEPTED, "elm", with(json!({"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]}))),
        ("strict-schema", "elm", with(json!({"type": "object"}))),
        ("strict-schema", "elm", with(json!({"type": "integer", "minimum": 0}))),
        ("strict-schema", "elm", with(json!({"type": "array", "minItems": 2}))),
        ("strict-schema", "elm", with(json!({"type": "string", "format": "path"}))),
        ("strict-schema", "elm", with(json!({"oneOf": []}))),
        ("strict-schema", "elm", with(json!({"$ref": "#"}))),
    ]);
}

#[test]
fn messages_are_checked() {
    let then = |role: &str, content: &str| json!({"/messages/-": {"role": role, "content": content}});
    check_first_request(&[
        ("no-messages", "alder", json!({"/messages": []})),
        ("empty-message", "alder", then("user", "")),
        ("empty-text", "alder", then("user", " \n")),
        ("empty-text", "alder", json!({"/system": [text("")]})),
        (ACCEPTED, "alder", json!({"/system": ""})),
        (ACCEPTED, "alder", then("assistant", "It is")),
        (ACCEPTED, "elm", then("assistant", "")),
        ("trailing-whitespace", "alder", then("assistant", "It is ")),
        ("prefill", "birch", then("assistant", "It is")),
        ("system-message", "birch", then("system", "Rhyme.")),
        (ACCEPTED, "cedar", then("system", "Rhyme.")),
        ("system-message", "cedar", json!({"/messages/0/role": "system"})),
    ]);
}

#[test]
fn media_are_checked() {
    let (small, wide) = (image("image/png", &png(9, 9)), image("image/png", &png(2001, 9)));
    let document = |data: &str| {
        let source = json!({"type": "base64", "media_type": "application/pdf", "data": data});
        json!({"type": "document", "source": source})
    };
    let with = |blocks: Vec<Value>| json!({"/messages/0/content": blocks});
    check_first_request(&[
        (ACCEPTED, "alder", with(vec![small.clone(), document(&pdf())])),
        ("field-type", "alder", with(vec![image("image/bmp", &png(9, 9))])),
        ("image-type", "alder", with(vec![image("image/jpeg", &png(9, 9))])),
        ("unreadable-image", "alder", with(vec![image("image/png", &pdf())])),
        ("image-bytes", "alder", with(vec![image("image/png", &"A".repeat(11 << 20))])),
        ("image-pixels", "alder", with(vec![image("image/png", &png(9, 8001))])),
        (ACCEPTED, "alder", with(vec![wide.clone(); 20])),
        ("image-pixels", "alder", with(vec![wide; 21])),
        ("media-count", "alder", with(vec![small.clone(); 101])),
        ("unreadable-document", "alder", with(vec![document(&png(9, 9))])),
        ("misplaced-block", "alder", json!({"/messages/-": {"role": "assistant", "content": [small]}})),
    ]);
}

#[test]
fn cache_marks_are_checked() {
    let (mark, long) = (json!({"type": "ephemeral"}), json!({"type": "ephemeral", "ttl": "1h"}));
    let marked = json!({"type": "text", "text": "Be brief.", "cache_control": mark});
    check_third_request(&[
        (ACCEPTED, "alder", json!({"/system": vec![&marked; 3], "/cache_control": mark})),
        ("cache-count", "alder", json!({"/system": vec![&marked; 4], "/cache_control": mark})),
        ("cache-order", "alder", json!({"/system": [marked], "/messages/4/content/0/cache_control": long})),
        ("cache-placement", "alder", json!({"/messages/4/content/0/content": [marked]})),
        ("cache-placement", "alder", json!({"/system": [marked], "/system/0/text": ""})),
        ("unknown-field", "alder", json!({"/messages/3/content/0/cache_control": mark})),
        (ACCEPTED, "elm", json!({"/system": [marked], "/messages/2/content/0/cache_control": mark})),
    ]);
}

#[test]
fn calls_and_results_are_checked() {
    let result = json!({"type": "tool_result", "tool_use_id": "a"});
    let renamed = |id: &str| json!({"/messages/3/content/2/id": id, "/messages/4/content/0/tool_use_id": id});
    let answered = |blocks: Value| json!({"/messages/3/content/2/id": "a", "/messages/4/content": blocks});
    let call = json!({"type": "tool_use", "id": "a", "name": "look", "input": {}});
    let failed = |content: Value| {
        answered(json!([{"type": "tool_result", "tool_use_id": "a", "is_error": true, "content": content}]))
    };
    check_third_request(&[
        (ACCEPTED, "birch", answered(json!([result, text("Go on.")]))),
        ("unpaired-call", "birch", answered(json!([text("Go on."), result]))),
        ("unpaired-call", "birch", json!({"/messages/4": null})),
        ("unpaired-result", "birch", json!({"/messages/4/content/-": result})),
        ("duplicate-result", "birch", answered(json!([result, result]))),
        ("call-id", "birch", renamed("functions.look:0")),
        ("duplicate-call-id", "birch", json!({"/messages/3/content/-": call, "/messages/3/content/2/id": "a"})),
        (ACCEPTED, "birch", failed(json!("Too dark."))),
        ("error-result", "birch", failed(json!(""))),
        ("error-result", "birch", failed(json!([image("image/png", &png(9, 9))]))),
    ]);
}

#[test]
fn thinking_must_come_back_as_it_was() {
    let without = json!({"/messages/3/content/1": null, "/messages/3/content/0": null});
    check_third_request(&[
        ("invalid-signature", "alder", json!({"/messages/1/content/0/signature": "b3RoZXI="})),
        ("invalid-signature", "alder", json!({"/messages/3/content/1/data": "b3RoZXI="})),
        ("modified-thinking", "alder", json!({"/messages/3/content/0/thinking": "I won't."})),
        ("modified-thinking", "alder", json!({"/messages/3/content/1": null})),
        ("missing-thinking", "alder", without.clone()),
        ("missing-thinking", "elm", without),
        (
            "trailing-thinking",
            "elm",
            json!({"/messages/4": null, "/messages/3": null, "/messages/2": null, "/messages/1/content/1": null}),
        ),
        (ACCEPTED, "elm", json!({"/messages/1/content/0": null})),
        (ACCEPTED, "elm", json!({"/model": "birch"})),
        (ACCEPTED, "birch", json!({"/model": "elm", "/system": "Be long."})),
    ]);
}

#[test]
fn thinking_is_bound_to_its_prefix() {
    let stripped = json!({
        "/system": "Be long.",
        "/messages/1/content/0": null,
        "/messages/3/content/1": null,
        "/messages/3/content/0": null,
    });
    check_third_request(&[
        ("changed-prefix", "cedar", json!({"/system": "Be long."})),
        ("changed-prefix", "dogwood", json!({"/tools/0/description": "Looks."})),
        ("changed-prefix", "elm", json!({"/messages/2/content/0/content": "Trimmed."})),
        (ACCEPTED, "birch", json!({"/system": "Be long."})),
        (ACCEPTED, "elm", json!({"/messages/4/content/0/content": "Trimmed."})),
        (ACCEPTED, "elm", json!({"/messages/0/content": "Is it blue?", "/tool_choice": {"type": "none"}})),
        (ACCEPTED, "elm", json!({"/messages/0/content/0": {"text": "Is it blue?", "type": "text"}})),
        (ACCEPTED, "elm", stripped),
    ]);
}

#[test]
fn thinking_may_have_no_gap() {
    let (mock, mut body) = conversation("elm", 3);
    edit(&mut body, &json!({"/messages/3/content/1": null, "/messages/3/content/0": null}));
    post(&mock, &body);
    assert_eq!(verdict(&mock), "changed-prefix");
}

#[test]
fn stale_thinking_is_dropped_on_request_and_new_thinking_is_valid() {
    let (mock, mut body) = conversation("elm", 1);
    edit(
        &mut body,
        &json!({"/system": "Be long.", "/thinking/block_binding": {"prefix_mismatch_behavior": "drop_block"}}),
    );
    for _ in 0..2 {
        let (_, reply) = send(&mock, "POST", "/v1/messages", &[API_KEY, VERSION, BINDING_CONTROLS], &body);
        let dropped =
            json!({"type": "thinking_dropped", "path": "messages.1.content.0", "reason": "prefix_binding_mismatch"});
        assert_eq!(frames(&reply)[0]["input_transformations"], json!([dropped]));
        append(&mut body, &reply);
    }
}

#[test]
fn a_search_must_come_back_as_it_was() {
    let start = |model: &str| {
        let mock =
            Mock::start(Vendor::Anthropic, 8000, |seen| Turn::of([vec![Step::Search], looker(seen).steps].concat()));
        let mut body = question(model);
        let reply = post(&mock, &body);
        append(&mut body, &reply);
        (mock, body)
    };
    let cases = [
        (ACCEPTED, "elm", json!({})),
        ("unpaired-search", "birch", json!({"/messages/1/content/1": null})),
        ("invalid-search-result", "birch", json!({"/messages/1/content/1/content/0/encrypted_content": null})),
        ("changed-prefix", "elm", json!({"/messages/1/content/1": null, "/messages/1/content/0": null})),
    ];
    check(&cases, start, |mock, _, body| drop(post(mock, body)));
}

#[test]
fn a_reply_is_streamed_in_pieces() {
    let (mock, mut body) = conversation("elm", 0);
    edit(&mut body, &json!({"/stream": true, "/thinking": null}));
    let events = frames(&post(&mock, &body));
    let pieces = |field: &str| events.iter().filter_map(|event| event["delta"][field].as_str()).collect::<Vec<_>>();
    assert_eq!(pieces("thinking"), [""]);
    assert_eq!(pieces("signature").len(), 1);
    assert_eq!(pieces("partial_json"), ["", "{\"at\":", "\"sky\"}"]);
    assert_eq!(pieces("stop_reason"), ["tool_use"]);
    assert_eq!(events.last().unwrap()["type"], "message_stop");
}

#[test]
fn the_three_counts_of_input_add_up() {
    let mock = Mock::start(Vendor::Anthropic, 8000, |seen| Turn::say(&seen.tokens.to_string()));
    let mut body = question("birch");
    body["cache_control"] = json!({"type": "ephemeral"});
    let reply = &frames(&post(&mock, &body))[0];
    let names = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let sum: u64 = names.iter().map(|name| reply["usage"][name].as_u64().unwrap()).sum();
    assert_eq!(reply["content"][0]["text"], sum.to_string());
}

#[test]
fn a_model_is_described() {
    let mock = Mock::start(Vendor::Anthropic, 8000, looker);
    let model = &frames(&send(&mock, "GET", "/v1/models/birch", &[API_KEY, VERSION], &Value::Null).1)[0];
    assert_eq!((&model["max_input_tokens"], &model["max_tokens"]), (&json!(8000), &json!(4000)));
    assert_eq!(model["capabilities"]["effort"]["xhigh"]["supported"], false);
    send(&mock, "GET", "/v1/models", &[API_KEY, VERSION], &Value::Null);
    assert_eq!(mock.refusals()[0].kind, RefusalKind::NoRoute);
}
