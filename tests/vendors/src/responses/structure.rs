//! The fields of a request and of its items, from openai/types/responses/*_param*.py.

use serde_json::Value;

use super::json::{is_picture_url, list, text};
use super::problem::{Checked, Problem};
use super::shape::{Shape, one_of};
use super::{limits, schema};

const REQUEST: Shape = Shape {
    required: "model input",
    optional: "access_programs background background_options context_management conversation image include \
               instructions max_output_tokens max_tool_calls metadata moderation parallel_tool_calls \
               previous_response_id prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning \
               safety_identifier service_tier storage_routing store stream stream_options temperature text \
               tool_choice tools top_logprobs top_p truncation user",
};
const SETTINGS: [(&str, Shape); 3] = [
    ("reasoning", Shape { required: "", optional: "context effort experimental generate_summary mode summary" }),
    ("text", Shape { required: "", optional: "format verbosity" }),
    ("stream_options", Shape { required: "", optional: "include_obfuscation" }),
];
const TYPED: Shape = Shape { required: "type", optional: "" };
const FORMAT: Shape = Shape { required: "type name schema", optional: "description strict" };
const TOOL: Shape = Shape {
    required: "type name",
    optional: "parameters strict description allowed_callers defer_loading output_schema async",
};
const MESSAGE: Shape = Shape { required: "role content", optional: "type id status phase" };
const CALL: Shape = Shape { required: "type call_id name arguments", optional: "id status caller namespace async" };
const RESULT: Shape = Shape { required: "type call_id output", optional: "id status caller name namespace" };
// The SDK also lists `status`, which the server is reported to refuse.
const REASONING: Shape = Shape { required: "type summary", optional: "id content encrypted_content" };
const SEARCH: Shape = Shape { required: "type", optional: "id status action results" };
const INPUT_TEXT: Shape = Shape { required: "type text", optional: "prompt_cache_breakpoint" };
const OUTPUT_TEXT: Shape = Shape { required: "type text", optional: "annotations logprobs" };
const PICTURE: Shape = Shape { required: "type", optional: "image_url file_id detail prompt_cache_breakpoint" };
const FILE: Shape =
    Shape { required: "type", optional: "file_data file_id file_url filename detail prompt_cache_breakpoint" };

const ITEM_TYPES: [&str; 8] = [
    "message",
    "function_call",
    "function_call_output",
    "reasoning",
    "web_search_call",
    "item_reference",
    "configuration_update",
    "additional_tools",
];
const INPUT_PARTS: [&str; 3] = ["input_text", "input_image", "input_file"];

pub(super) fn check(body: &Value) -> Checked {
    REQUEST.check(body, "")?;
    for (key, shape) in SETTINGS.iter().filter(|(key, _)| !body[key].is_null()) {
        shape.check(&body[key], key)?;
    }
    let format = &body["text"]["format"];
    one_of(&format["type"], "text.format.type", &["json_object", "text", "json_schema"])?;
    if format["type"] == "json_schema" {
        FORMAT.check(format, "text.format")?;
        schema::check_format(format, "text.format")?;
    }
    for (index, tool) in list(&body["tools"]).iter().enumerate() {
        let path = format!("tools[{index}]");
        TYPED.check_known(tool, &path)?;
        if tool["type"] == "function" {
            TOOL.check(tool, &path)?;
            schema::check_function(tool, &path)?;
        }
    }
    for (index, item) in list(&body["input"]).iter().enumerate() {
        check_item(item, &format!("input[{index}]"))?;
    }
    Ok(())
}

fn check_item(item: &Value, path: &str) -> Checked {
    one_of(&item["type"], &format!("{path}.type"), &ITEM_TYPES)?;
    match item["type"].as_str().unwrap_or("message") {
        "message" => check_message(item, path),
        "function_call" => {
            CALL.check(item, path)?;
            check_id(item, path, "fc")?;
            limits::name("tool-name", &item["name"], &format!("{path}.name"), 128)?;
            limits::length("call-id", &item["call_id"], &format!("{path}.call_id"), 64)
        }
        "function_call_output" => {
            RESULT.check(item, path)?;
            limits::length("call-id", &item["call_id"], &format!("{path}.call_id"), 64)?;
            check_parts(&item["output"], &format!("{path}.output"), &INPUT_PARTS)
        }
        "reasoning" => {
            REASONING.check(item, path)?;
            check_id(item, path, "rs")?;
            // Reported: only servers of open models take reasoning as text.
            limits::count("reasoning-text", &item["content"], &format!("{path}.content"), 0)
        }
        "web_search_call" => SEARCH.check(item, path),
        _ => Ok(()),
    }
}

fn check_message(message: &Value, path: &str) -> Checked {
    MESSAGE.check(message, path)?;
    one_of(&message["role"], &format!("{path}.role"), &["assistant", "system", "developer", "user"])?;
    one_of(&message["phase"], &format!("{path}.phase"), &["commentary", "final_answer"])?;
    check_id(message, path, "msg")?;
    let allowed: &[&str] = if message["role"] == "assistant" { &["output_text", "refusal"] } else { &INPUT_PARTS };
    check_parts(&message["content"], &format!("{path}.content"), allowed)
}

/// Reported.
fn check_id(item: &Value, path: &str, prefix: &str) -> Checked {
    let path = format!("{path}.id");
    match item["id"].as_str() {
        Some(id) if !id.starts_with(prefix) => {
            let message = format!("Invalid '{path}': '{id}'. Expected an ID that begins with '{prefix}'.");
            Err(Problem::fault("item-id", message).at(path).code("invalid_value"))
        }
        _ => limits::length("item-id", &item["id"], &path, 64),
    }
}

fn check_parts(parts: &Value, path: &str, allowed: &[&str]) -> Checked {
    for (index, part) in list(parts).iter().enumerate() {
        let path = format!("{path}[{index}]");
        TYPED.check_known(part, &path)?;
        one_of(&part["type"], &path, allowed)?;
        match text(&part["type"]) {
            "input_text" => INPUT_TEXT.check(part, &path)?,
            "output_text" => OUTPUT_TEXT.check(part, &path)?,
            "input_image" => check_picture(part, &path)?,
            "input_file" => {
                FILE.check(part, &path)?;
                limits::pdf(part, &path)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Reported.
fn check_picture(part: &Value, path: &str) -> Checked {
    PICTURE.check(part, path)?;
    let url = &part["image_url"];
    if url.is_object() {
        return Err(super::shape::mistyped(&format!("{path}.image_url"), "an image URL", url));
    }
    if is_picture_url(text(url)) || part["file_id"].is_string() {
        return Ok(());
    }
    let message = "The image data you provided does not represent a valid image. Please check your input and try \
                   again with one of the supported image formats: ['image/jpeg', 'image/png', 'image/gif', \
                   'image/webp'].";
    Err(Problem::fault("bad-picture", message).at("input").code("invalid_value"))
}
