//! The mock of Google's Gemini API.

use helve_vendors::{KEY, Mock, Step, Turn, Vendor};
use serde_json::{Value, json};

use crate::client::{frames, send};
use crate::edits::{ACCEPTED, Case, check, edit, look_schema, looker, pdf, png, verdict};

const API_KEY: (&str, &str) = ("x-goog-api-key", KEY);
const SIGNATURE: &str = "/contents/1/parts/0/thoughtSignature";

fn post(mock: &Mock, model: &str, body: &Value) -> Vec<Value> {
    let target = format!("/v1beta/models/{model}:streamGenerateContent?alt=sse");
    frames(&send(mock, "POST", &target, &[API_KEY], body).1)
}

fn parts_of(chunks: &[Value]) -> Vec<Value> {
    let lists = chunks.iter().filter_map(|chunk| chunk["candidates"][0]["content"]["parts"].as_array());
    lists.flatten().cloned().collect()
}

fn question() -> Value {
    json!({
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [{"name": "look", "parametersJsonSchema": look_schema()}]}],
        "generationConfig": {},
        "contents": [{"role": "user", "parts": [{"text": "Is it blue?"}]}],
    })
}

fn step(mock: &Mock, model: &str, body: &mut Value) {
    let parts = parts_of(&post(mock, model, body));
    let calls = parts.iter().filter_map(|part| part.get("functionCall"));
    let results: Value = calls
        .map(|call| json!({"id": call["id"], "name": call["name"], "response": {"output": "Blue."}}))
        .map(|result| json!({"functionResponse": result}))
        .collect();
    edit(body, &json!({"/contents/-": {"role": "model", "parts": parts}}));
    edit(body, &json!({"/contents/-": {"role": "user", "parts": results}}));
}

fn after_a_call(model: &str) -> (Mock, Value) {
    let (mock, mut body) = (Mock::start(Vendor::Gemini, 8000, looker), question());
    step(&mock, model, &mut body);
    (mock, body)
}

fn check_second_request(cases: &[Case]) {
    check(cases, after_a_call, |mock, model, body| drop(post(mock, model, body)));
}

#[test]
fn every_model_accepts_a_good_conversation() {
    let mock = Mock::start(Vendor::Gemini, 8000, |seen| {
        Turn::of(
            [vec![Step::Search, Step::Comment("Looking.".into())], looker(seen).steps, looker(seen).steps].concat(),
        )
    });
    for model in mock.models() {
        let mut body = question();
        for _ in 0..3 {
            step(&mock, model.name, &mut body);
        }
        assert_eq!(verdict(&mock), ACCEPTED, "{}", model.name);
    }
}

#[test]
fn keys_and_routes_are_checked() {
    let with_key = format!("/v1/models/alder:generateContent?key={KEY}");
    let cases = [
        (ACCEPTED, 200, with_key.as_str(), ("accept", "*/*")),
        ("key", 403, "/v1beta/models/alder:generateContent", ("accept", "*/*")),
        ("key", 400, "/v1beta/models/alder:generateContent", ("x-goog-api-key", "other")),
        ("unknown-model", 404, "/v1beta/models/fir:generateContent", API_KEY),
        ("no-route", 404, "/models/alder:generateContent", API_KEY),
    ];
    for (rule, status, target, header) in cases {
        let mock = Mock::start(Vendor::Gemini, 8000, looker);
        assert_eq!((send(&mock, "POST", target, &[header], &question()).0, verdict(&mock)), (status, rule));
    }
}

#[test]
fn settings_are_checked() {
    let config = |config: Value| json!({"/generationConfig": config});
    let thinking = |thinking: Value| config(json!({"thinkingConfig": thinking}));
    let json_output = json!({"responseMimeType": "application/json", "responseJsonSchema": look_schema()});
    let forced = json!({"functionCallingConfig": {"mode": "ANY"}});
    check_second_request(&[
        ("unknown-field", "alder", config(json!({"maxTokens": 9}))),
        (ACCEPTED, "alder", config(json!({"max_output_tokens": "4000", "temperature": null}))),
        ("field-type", "alder", config(json!({"maxOutputTokens": 0.5}))),
        ("output-limit", "alder", config(json!({"maxOutputTokens": 4001}))),
        ("overflow", "alder", json!({"/contents/0/parts/0/text": "a".repeat(32_000)})),
        ("sampling-range", "alder", config(json!({"temperature": 2.5}))),
        ("penalty", "alder", config(json!({"presencePenalty": 0.5}))),
        ("stop-sequences", "alder", config(json!({"stopSequences": vec!["x"; 6]}))),
        ("no-thinking", "elm", thinking(json!({"thinkingBudget": 0}))),
        ("thinking-level", "alder", thinking(json!({"thinkingLevel": "low"}))),
        ("thinking-level", "cedar", thinking(json!({"thinkingLevel": "minimal"}))),
        ("thinking-level", "cedar", thinking(json!({"thinkingLevel": "xhigh"}))),
        (ACCEPTED, "dogwood", thinking(json!({"thinkingLevel": "xhigh"}))),
        ("thinking-budget", "alder", thinking(json!({"thinkingBudget": 32_768}))),
        ("thinking-budget", "cedar", thinking(json!({"thinkingBudget": 0}))),
        (ACCEPTED, "alder", thinking(json!({"thinkingBudget": 0}))),
        ("level-with-budget", "birch", thinking(json!({"thinkingBudget": 9, "thinkingLevel": "LOW"}))),
        ("output-schema", "birch", config(json!({"responseJsonSchema": look_schema()}))),
        ("json-with-tools", "alder", config(json_output.clone())),
        ("json-with-forced-tool", "birch", json!({"/generationConfig": json_output, "/toolConfig": forced})),
        (ACCEPTED, "birch", config(json_output)),
    ]);
}

#[test]
fn tools_are_checked() {
    let declare = |declaration: Value| json!({"/tools/0/functionDeclarations/-": declaration});
    let choose = |mode: &str, name: &str| {
        let config = json!({"mode": mode, "allowedFunctionNames": [name]});
        json!({"/toolConfig": {"functionCallingConfig": config}})
    };
    check_second_request(&[
        ("tool-name", "birch", declare(json!({"name": "3d"}))),
        ("duplicate-tool", "birch", declare(json!({"name": "look"}))),
        (ACCEPTED, "birch", declare(json!({"name": "sky.see", "parameters": look_schema()}))),
        ("unknown-field", "birch", declare(json!({"name": "see", "parameters": {"additionalProperties": false}}))),
        ("tool-schema", "birch", declare(json!({"name": "see", "parametersJsonSchema": {"type": "string"}}))),
        (ACCEPTED, "birch", choose("ANY", "look")),
        ("unknown-tool-choice", "birch", choose("ANY", "see")),
        ("names-without-any", "birch", choose("AUTO", "look")),
        (
            "choice-without-tools",
            "birch",
            json!({"/tools": null, "/toolConfig": {"functionCallingConfig": {"mode": "NONE"}}}),
        ),
    ]);
}

#[test]
fn contents_are_checked() {
    let prefill = json!({"/contents/-": {"role": "model", "parts": [{"text": "It is"}]}});
    let result = |field: &str, value: Value| json!({format!("/contents/2/parts/0/functionResponse/{field}"): value});
    check_second_request(&[
        ("no-messages", "birch", json!({"/contents": []})),
        ("role", "birch", json!({"/contents/1/role": "assistant"})),
        ("empty-message", "birch", json!({"/contents/0/parts": []})),
        ("part-data", "birch", json!({"/contents/0/parts/0": {}})),
        (ACCEPTED, "birch", prefill.clone()),
        ("prefill", "dogwood", prefill),
        ("call-first", "birch", json!({"/contents/0": null})),
        ("unpaired-call", "birch", json!({"/contents/2/parts/0": {"text": "Go on."}})),
        ("unpaired-call", "birch", json!({"/contents/1/parts/-": {"functionCall": {"name": "look"}}})),
        ("unpaired-result", "birch", json!({"/contents/1": null})),
        ("empty-name", "birch", result("name", json!(""))),
        ("field-type", "birch", result("response", json!("Blue."))),
        ("reference-in-result", "birch", result("response", json!({"output": [{"$ref": "#/a"}]}))),
        ("mismatched-result", "birch", result("id", Value::Null)),
        ("mismatched-result", "alder", result("name", json!("see"))),
    ]);
}

#[test]
fn media_are_checked() {
    let blob = |mime: &str, data: &str| json!({"inlineData": {"mimeType": mime, "data": data}});
    let with = |part: Value| json!({"/contents/0/parts/-": part});
    let in_result = json!({"/contents/2/parts/0/functionResponse/parts": [blob("image/png", &png(9, 9))]});
    check_second_request(&[
        (ACCEPTED, "alder", with(blob("image/png", &png(9000, 9)))),
        (ACCEPTED, "alder", with(blob("application/pdf", &pdf()))),
        ("unreadable-image", "alder", with(blob("image/png", &pdf()))),
        ("unreadable-document", "alder", with(blob("application/pdf", &png(9, 9)))),
        ("media-type", "alder", with(blob("image/svg+xml", &png(9, 9)))),
        ("media-in-result", "alder", in_result.clone()),
        (ACCEPTED, "birch", in_result),
    ]);
}

#[test]
fn signatures_are_checked() {
    let next_turn = json!({"role": "user", "parts": [{"text": "And now?"}]});
    let placeholder = "skip_thought_signature_validator";
    check_second_request(&[
        ("missing-signature", "birch", json!({SIGNATURE: null})),
        (ACCEPTED, "alder", json!({SIGNATURE: null})),
        (ACCEPTED, "birch", json!({SIGNATURE: null, "/contents/-": next_turn})),
        (ACCEPTED, "birch", json!({"/systemInstruction": null, "/contents/0/parts/0/text": "A summary."})),
        ("invalid-signature", "birch", json!({SIGNATURE: "b3RoZXI="})),
        ("field-type", "birch", json!({SIGNATURE: "not Base64"})),
        ("moved-signature", "birch", json!({"/contents/1/parts/0/functionCall/args/at": "sea"})),
        ("discarded-signature", "birch", json!({SIGNATURE: placeholder})),
    ]);
}

#[test]
fn another_generations_call_needs_a_placeholder() {
    let cases = [
        ("foreign-signature", "alder", json!({})),
        (ACCEPTED, "alder", json!({SIGNATURE: "skip_thought_signature_validator"})),
        (ACCEPTED, "alder", json!({SIGNATURE: "context_engineering_is_the_way_to_go"})),
        (ACCEPTED, "alder", json!({SIGNATURE: "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="})),
        (ACCEPTED, "birch", json!({})),
    ];
    check(&cases, after_a_call, |mock, _, body| drop(post(mock, "dogwood", body)));
}

#[test]
fn an_answer_ends_in_a_signed_empty_text() {
    let mock = Mock::start(Vendor::Gemini, 8000, |_| Turn::of([Step::Think("Hm".into()), Step::Say("Blue".into())]));
    let mut body = question();
    body["generationConfig"] = json!({"thinkingConfig": {"includeThoughts": true}});
    let chunks = post(&mock, "cedar", &body);
    let parts = parts_of(&chunks);
    assert_eq!(parts.iter().map(|part| part["text"].as_str().unwrap()).collect::<Vec<_>>(), ["H", "m", "Bl", "ue", ""]);
    assert!(parts[4]["thoughtSignature"].is_string());
    assert_eq!(chunks[4]["candidates"][0]["finishReason"], "STOP");
    assert_eq!(chunks[4]["usageMetadata"]["thoughtsTokenCount"], 1);
}

#[test]
fn a_model_is_described() {
    let mock = Mock::start(Vendor::Gemini, 8000, looker);
    let model = &frames(&send(&mock, "GET", "/v1beta/models/birch", &[API_KEY], &Value::Null).1)[0];
    assert_eq!((&model["inputTokenLimit"], &model["thinking"]), (&json!(8000), &json!(true)));
}
