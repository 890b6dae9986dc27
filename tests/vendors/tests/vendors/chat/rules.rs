//! Each rule of Chat Completions, broken by one change to a good conversation.

use helve_vendors::Vendor;
use serde_json::{Value, json};

use super::{VENDORS, follow, messages, opening, post, start};

/// A rule, the index of a model that has it, and the change.
type Case = (&'static str, usize, fn(&mut Value));

// Where the messages are.
const USER: usize = 1;
const REPLY: usize = 2;
const RESULT: usize = 3;

/// The start of a PNG file of one pixel.
const PICTURE: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ";

/// The rules that a changed conversation breaks, and whether it is served all the same.
fn broken(vendor: Vendor, model: usize, change: fn(&mut Value)) -> Vec<(&'static str, bool)> {
    let mock = start(vendor);
    let mut body = follow(&mock, opening(vendor, mock.models()[model].name));
    change(&mut body);
    post(&mock, &body);
    mock.refusals().iter().map(|refusal| (refusal.rule, refusal.status == 200)).collect()
}

fn assert_refused(vendor: Vendor, cases: &[Case]) {
    for (rule, model, change) in cases {
        assert_eq!(broken(vendor, *model, *change), [(*rule, false)], "{vendor:?}");
    }
}

fn unset(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().remove(key);
}

fn picture_part(url: &str) -> Value {
    json!([{"type": "image_url", "image_url": {"url": url}}])
}

fn picture(body: &mut Value) {
    body["messages"][USER]["content"] = picture_part(PICTURE);
}

fn bad_picture(body: &mut Value) {
    body["messages"][USER]["content"] = picture_part("data:image/png;base64,AAAA");
}

fn picture_in_result(body: &mut Value) {
    body["messages"][RESULT]["content"] = picture_part(PICTURE);
}

fn empty_file(body: &mut Value) {
    body["messages"][USER]["content"] = json!([{"type": "file", "file": {"filename": "a.pdf", "file_data": ""}}]);
}

fn cache_mark(body: &mut Value) {
    body["messages"][USER]["content"] = json!([{"type": "text", "text": "", "cache_control": {"type": "ephemeral"}}]);
}

fn empty_reply(body: &mut Value) {
    messages(body).insert(REPLY, json!({"role": "assistant"}));
}

fn late_system_message(body: &mut Value) {
    messages(body).push(json!({"role": "system", "content": "Hurry."}));
}

fn user_after_results(body: &mut Value) {
    messages(body).push(json!({"role": "user", "content": "Go on."}));
}

fn foreign_call_id(body: &mut Value) {
    body["messages"][REPLY]["tool_calls"][0]["id"] = json!("c".repeat(41));
    body["messages"][RESULT]["tool_call_id"] = json!("c".repeat(41));
}

fn odd_tool_name(body: &mut Value) {
    body["tools"][0]["function"]["name"] = json!("look at");
}

fn many_tools(body: &mut Value) {
    body["tools"] = json!(vec![body["tools"][0].clone(); 129]);
}

fn choice_without_tools(body: &mut Value) {
    unset(body, "tools");
    body["tool_choice"] = json!("auto");
}

fn open_strict_schema(body: &mut Value) {
    let format = json!({"name": "answer", "strict": true, "schema": {"type": "object"}});
    body["response_format"] = json!({"type": "json_schema", "json_schema": format});
}

fn high_output_limit(body: &mut Value) {
    body["max_tokens"] = json!(5_000);
}

fn many_stops(body: &mut Value) {
    body["stop"] = json!(vec!["."; 17]);
}

#[test]
fn every_vendor_refuses_malformed_requests_and_a_full_window() {
    let cases: &[Case] = &[
        ("field-type", 0, |body| body["temperature"] = json!("warm")),
        ("field-value", 0, |body| body["messages"][USER]["role"] = json!("human")),
        ("missing-field", 0, |body| unset(&mut body["messages"][RESULT], "tool_call_id")),
        ("overflow", 0, |body| body["messages"][RESULT]["content"] = json!("word".repeat(4_000))),
    ];
    for vendor in VENDORS {
        assert_refused(vendor, cases);
    }
}

#[test]
fn only_llama_cpp_serves_an_unknown_model() {
    for vendor in VENDORS {
        let found = broken(vendor, 0, |body| body["model"] = json!("oak"));
        assert_eq!(found.first(), (vendor != Vendor::LlamaCpp).then_some(&("unknown-model", false)), "{vendor:?}");
    }
}

#[test]
fn some_vendors_count_the_output_limit_in_the_window() {
    for vendor in VENDORS {
        let found = broken(vendor, 0, |body| {
            body["messages"][RESULT]["content"] = json!("word".repeat(2_500));
            body["max_tokens"] = json!(2_000);
        });
        let counts = matches!(vendor, Vendor::OpenAiChat | Vendor::OpenRouter | Vendor::Groq | Vendor::DeepSeek);
        assert_eq!(found.first(), counts.then_some(&("overflow", false)), "{vendor:?}");
    }
}

#[test]
fn some_vendors_refuse_unpaired_calls_and_results() {
    let cases: &[Case] = &[
        ("unpaired-call", 0, |body| drop(messages(body).pop())),
        ("unpaired-call", 0, |body| messages(body).insert(RESULT + 1, json!({"role": "user", "content": "Wait."}))),
        ("unpaired-result", 0, |body| drop(messages(body).remove(REPLY))),
    ];
    for vendor in [Vendor::OpenAiChat, Vendor::GeminiChat, Vendor::OpenRouter, Vendor::DeepSeek, Vendor::Mistral] {
        assert_refused(vendor, cases);
    }
}

#[test]
fn openai_refuses() {
    let cases: &[Case] = &[
        ("unknown-field", 0, |body| body["reasoning"] = json!({})),
        ("effort", 0, |body| body["reasoning_effort"] = json!("low")),
        ("effort", 2, |body| body["reasoning_effort"] = json!("max")),
        ("tools-with-reasoning", 2, |body| unset(body, "reasoning_effort")),
        ("max-tokens-field", 1, |body| body["max_tokens"] = json!(100)),
        ("sampling", 1, |body| body["temperature"] = json!(0.5)),
        ("temperature-range", 0, |body| body["temperature"] = json!(-1)),
        ("stop", 1, |body| body["stop"] = json!(["."])),
        ("stop-count", 0, many_stops),
        ("cache-key", 0, |body| body["prompt_cache_key"] = json!("k".repeat(65))),
        ("output-limit", 0, high_output_limit),
        ("stream-options", 0, |body| body["stream_options"] = json!({"include_usage": true})),
        ("strict-schema", 0, open_strict_schema),
        ("json-word", 0, |body| body["response_format"] = json!({"type": "json_object"})),
        ("tool-count", 0, many_tools),
        ("tool-name", 0, odd_tool_name),
        ("tool-choice", 0, choice_without_tools),
        ("call-id", 0, foreign_call_id),
        ("empty-calls", 0, |body| body["messages"][REPLY]["tool_calls"] = json!([])),
        ("empty-content", 0, empty_reply),
        ("picture-role", 0, picture_in_result),
        ("bad-picture", 0, bad_picture),
        ("bad-document", 0, empty_file),
    ];
    assert_refused(Vendor::OpenAiChat, cases);
}

#[test]
fn gemini_refuses() {
    let cases: &[Case] = &[
        ("unknown-field", 0, |body| body["store"] = json!(false)),
        ("effort", 0, |body| body["reasoning_effort"] = json!("xhigh")),
        ("tool-name", 0, odd_tool_name),
        ("part-type", 0, empty_file),
        ("part-type", 0, picture_in_result),
        ("bad-picture", 0, bad_picture),
        ("missing-reasoning", 0, |body| unset(&mut body["messages"][REPLY]["tool_calls"][0], "extra_content")),
        ("changed-reasoning", 0, |body| {
            body["messages"][REPLY]["tool_calls"][0]["extra_content"]["google"]["thought_signature"] = json!("Et0B");
        }),
    ];
    assert_refused(Vendor::GeminiChat, cases);
}

#[test]
fn openrouter_refuses() {
    let cases: &[Case] = &[
        ("effort", 1, |body| body["reasoning_effort"] = json!("none")),
        ("effort-and-budget", 0, |body| body["reasoning"] = json!({"max_tokens": 1_024})),
        ("picture", 2, picture),
        ("bad-picture", 0, bad_picture),
        ("bad-document", 0, empty_file),
        ("cache-marks", 0, cache_mark),
        ("changed-reasoning", 0, |body| body["messages"][REPLY]["reasoning_details"][0]["text"] = json!("Hm")),
        ("changed-reasoning", 0, |body| unset(&mut body["messages"][REPLY], "reasoning_details")),
        ("changed-reasoning", 1, |body| body["messages"][REPLY]["reasoning_details"][1]["data"] = json!("Et0B")),
        ("missing-reasoning", 1, |body| unset(&mut body["messages"][REPLY], "reasoning_details")),
    ];
    assert_refused(Vendor::OpenRouter, cases);
}

#[test]
fn groq_refuses() {
    let cases: &[Case] = &[
        ("unknown-field", 0, |body| body["prompt_cache_key"] = json!("k")),
        ("unknown-message-field", 0, |body| body["messages"][REPLY]["reasoning_content"] = json!("")),
        ("unknown-message-field", 0, cache_mark),
        ("foreign-reasoning", 0, |body| body["model"] = json!("birch")),
        ("empty-content", 0, |body| body["messages"][USER]["content"] = json!([])),
        ("part-type", 1, empty_file),
        ("picture", 0, picture),
        ("bad-picture", 1, bad_picture),
        ("effort", 0, |body| body["reasoning_effort"] = json!("none")),
        ("tool-count", 0, many_tools),
        ("stop-count", 0, many_stops),
        ("output-limit", 0, high_output_limit),
        ("format-with-tools", 0, open_strict_schema),
        ("strict-schema", 0, |body| {
            unset(body, "tools");
            open_strict_schema(body);
        }),
    ];
    assert_refused(Vendor::Groq, cases);
}

#[test]
fn deepseek_refuses() {
    let cases: &[Case] = &[
        ("role", 0, |body| body["messages"][0]["role"] = json!("developer")),
        ("effort", 0, |body| body["reasoning_effort"] = json!("off")),
        ("part-type", 0, empty_file),
        ("bad-picture", 1, bad_picture),
        ("stop-count", 0, many_stops),
        ("tool-name", 0, odd_tool_name),
        ("output-limit", 0, high_output_limit),
        ("format", 0, open_strict_schema),
        ("forced-call", 0, |body| body["tool_choice"] = json!("required")),
        ("empty-calls", 0, |body| body["messages"][REPLY]["tool_calls"] = json!([])),
        ("empty-content", 0, empty_reply),
        ("missing-reasoning", 0, |body| unset(&mut body["messages"][REPLY], "reasoning_content")),
    ];
    assert_refused(Vendor::DeepSeek, cases);
}

#[test]
fn mistral_refuses() {
    let cases: &[Case] = &[
        ("unknown-field", 0, |body| body["stream_options"] = json!({"include_usage": true})),
        ("unknown-field", 0, |body| body["max_completion_tokens"] = json!(100)),
        ("unknown-message-field", 0, |body| body["messages"][REPLY]["reasoning_content"] = json!("")),
        ("unknown-message-field", 0, cache_mark),
        ("role", 0, |body| body["messages"][0]["role"] = json!("developer")),
        ("part-type", 0, empty_file),
        ("picture", 1, picture),
        ("bad-picture", 0, bad_picture),
        ("foreign-reasoning", 0, |body| body["model"] = json!("birch")),
        ("split-reasoning", 0, |body| {
            body["messages"][REPLY]["content"][1] = json!({"type": "thinking", "thinking": []})
        }),
        ("effort", 0, |body| body["reasoning_effort"] = json!("low")),
        ("format-with-tools", 0, |body| {
            body["tool_choice"] = json!("any");
            open_strict_schema(body);
        }),
        ("tool-name", 0, odd_tool_name),
        ("call-id", 1, foreign_call_id),
        ("empty-content", 0, empty_reply),
        ("role-order", 0, late_system_message),
        ("user-after-tool", 1, user_after_results),
        ("last-role", 0, |body| messages(body).push(json!({"role": "assistant", "content": "So"}))),
    ];
    assert_refused(Vendor::Mistral, cases);
}

#[test]
fn mistrals_newer_model_takes_what_its_older_one_refuses() {
    for change in [foreign_call_id, user_after_results, picture] {
        assert_eq!(broken(Vendor::Mistral, 0, change), []);
    }
}

#[test]
fn xai_refuses() {
    let cases: &[Case] = &[
        ("effort", 0, |body| body["reasoning_effort"] = json!("none")),
        ("effort", 1, |body| body["reasoning_effort"] = json!("low")),
        ("stop", 0, many_stops),
        ("tool-choice", 0, choice_without_tools),
        ("empty-content", 0, empty_reply),
        ("part-type", 0, empty_file),
        ("bad-picture", 0, bad_picture),
        ("picture", 0, |body| body["messages"][USER]["content"] = picture_part(&PICTURE.replace("png", "gif"))),
    ];
    assert_refused(Vendor::Xai, cases);
}

#[test]
fn self_hosted_servers_refuse() {
    let shared: &[Case] = &[
        ("picture", 0, picture),
        ("part-type", 0, empty_file),
        ("role-order", 0, late_system_message),
        ("call-arguments", 0, |body| body["messages"][REPLY]["tool_calls"][0]["function"]["arguments"] = json!("{")),
    ];
    let llama_cpp: &[Case] =
        &[("empty-content", 0, empty_reply), ("last-role", 0, |body| messages(body).truncate(RESULT))];
    let vllm: &[Case] = &[
        ("stream-options", 0, |body| body["stream_options"] = json!({"include_usage": true})),
        ("empty-tools", 0, |body| body["tools"] = json!([])),
        ("tool-choice", 0, choice_without_tools),
        ("output-limit", 0, high_output_limit),
        ("bad-picture", 1, bad_picture),
    ];
    assert_refused(Vendor::LlamaCpp, &[shared, llama_cpp].concat());
    assert_refused(Vendor::Vllm, &[shared, vllm].concat());
}

#[test]
fn silent_harm_is_served_and_noted() {
    let cases: &[(Vendor, Case)] = &[
        (Vendor::OpenAiChat, ("unseen-picture", 2, picture_in_result)),
        (Vendor::OpenRouter, ("ignored-effort", 0, |body| body["tool_choice"] = json!("required"))),
        (Vendor::DeepSeek, ("unseen-picture", 0, picture)),
        (Vendor::DeepSeek, ("ignored-output-limit", 0, |body| body["max_completion_tokens"] = json!(100))),
        (Vendor::LlamaCpp, ("format-with-tools", 0, open_strict_schema)),
        (Vendor::LlamaCpp, ("ignored-tool-choice", 0, |body| body["tool_choice"] = body["tools"][0].clone())),
    ];
    for (vendor, (rule, model, change)) in cases {
        assert_eq!(broken(*vendor, *model, *change), [(*rule, true)], "{vendor:?}");
    }
}

#[test]
fn reasoning_that_is_dropped_within_a_turn_is_harm() {
    for vendor in [Vendor::OpenRouter, Vendor::DeepSeek, Vendor::Mistral, Vendor::LlamaCpp, Vendor::Vllm] {
        let found = broken(vendor, 0, |body| {
            let reply = &mut body["messages"][REPLY];
            let mut bare = json!({"role": "assistant", "tool_calls": reply["tool_calls"]});
            if reply["reasoning_content"].is_string() {
                bare["reasoning_content"] = json!("");
            }
            *reply = bare;
        });
        assert_eq!(found, [("dropped-reasoning", true)], "{vendor:?}");
    }
}
