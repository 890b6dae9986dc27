//! Requests that are served though the model doesn't get what the client meant.

use serde_json::Value;

use super::models::Profile;
use super::reply::Ledger;
use super::shape::items;

pub(super) fn in_request(body: &Value, profile: &Profile, ledger: &Ledger) -> Option<&'static str> {
    let messages = items(&body["messages"]);
    let is_blank = |value: &Value| value.as_str().is_none_or(str::is_empty);
    // A template is given the name (template/template.go), and model/renderers/gemma4.go writes "unknown" for none.
    if messages.iter().any(|message| message["role"] == "tool" && is_blank(&message["tool_name"])) {
        return Some("unnamed-result");
    }
    // docs/capabilities/tool-calling.mdx asks for thinking back with the calls that it led to.
    let mut turn = messages.iter().rev().take_while(|message| message["role"] != "user");
    if turn.any(|message| is_blank(&message["thinking"]) && ledger.had_thinking(message, profile)) {
        return Some("missing-thinking");
    }
    let mut schemas = items(&body["tools"]).iter().map(|tool| &tool["function"]["parameters"]);
    schemas.any(has_lost_property).then_some("lost-schema")
}

/// `ToolProperty` in api/types.go has no field for these keywords, so a property that has no other becomes empty.
fn has_lost_property(schema: &Value) -> bool {
    let has_any = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
    if has_any(&["$ref", "oneOf", "allOf", "const"]) && !has_any(&["type", "anyOf", "enum"]) {
        return true;
    }
    let properties = schema["properties"].as_object().into_iter().flatten().map(|(_, property)| property);
    properties.chain(items(&schema["anyOf"])).any(has_lost_property)
}
