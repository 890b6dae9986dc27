//! The conversation. What a server added to a reply goes back to the model that wrote it, and to no other.

use std::collections::HashMap;

use helve::model::ToolCall;
use serde_json::{Value, json};

use super::stream::ECHOED;
use crate::conversation::{Content, Said, Turn, joined, marked};
use crate::gemini::UNSIGNED;
use crate::json::{arguments_text, non_empty, object, set, take_list};
use crate::lessons::Quirk;
use crate::media::Medium;
use crate::names::{id_within, short_id, tool_name};
use crate::outgoing::Outgoing;

/// OpenAI's limit.
const LONGEST_ID: usize = 40;

pub(super) fn of(outgoing: &Outgoing<'_>) -> Vec<Value> {
    let mut messages = Vec::from_iter(outgoing.system().map(|system| json!({"role": "system", "content": system})));
    // The ids under which the last reply's calls were sent.
    let mut ids: HashMap<&str, String> = HashMap::new();
    for turn in &outgoing.turns {
        match turn {
            Turn::User(contents) => {
                if outgoing.has(Quirk::NoUserAfterResults) && messages.last().is_some_and(|it| it["role"] == "tool") {
                    messages.push(json!({"role": "assistant", "content": "OK."}));
                }
                messages.push(object([("role", "user".into()), ("content", user_content(contents, outgoing))]));
            }
            Turn::Results(results) => messages.extend(results.iter().map(|result| {
                let id = ids.remove(result.id()).unwrap_or_else(|| result.id().to_owned());
                object([("role", "tool".into()), ("tool_call_id", id.into()), ("content", marked(result).into())])
            })),
            Turn::Model(said) if said.is_empty() => {}
            Turn::Model(said) => messages.push(reply(said, outgoing, &mut ids)),
        }
    }
    messages
}

fn reply<'a>(said: &Said<'a>, outgoing: &Outgoing<'_>, ids: &mut HashMap<&'a str, String>) -> Value {
    let takes_vendor_fields = !outgoing.has(Quirk::NoVendorFields);
    let payload = said.payload.filter(|payload| takes_vendor_fields && payload.is_object());
    let mut message = payload.cloned().unwrap_or_else(|| {
        let mut message = object([("role", "assistant".into()), ("content", said.text().unwrap_or_default().into())]);
        let mut echoed = said.reasoning().filter(|reasoning| reasoning.opaque().is_some_and(|field| field == ECHOED));
        set(&mut message, ECHOED, echoed.next().and_then(|it| it.text()).filter(|_| takes_vendor_fields));
        message
    });
    let mut as_they_came = take_list(&mut message, "tool_calls").into_iter();
    let mut calls = Vec::new();
    for call in said.message.calls() {
        let as_it_came = as_they_came.next().filter(|it| it["function"].is_object());
        let id = match &as_it_came {
            Some(own) if own["id"] == call.id() => call.id().to_owned(),
            _ if outgoing.has(Quirk::ShortIds) => short_id(call.id()),
            _ => id_within(call.id(), LONGEST_ID),
        };
        ids.insert(call.id(), id.clone());
        let mut sent = as_it_came.unwrap_or_else(|| object([("function", object([]))]));
        write_call(&mut sent, id, call);
        if sent.get("extra_content").is_none() && takes_vendor_fields {
            let needs_one = calls.is_empty() && outgoing.has(Quirk::SignedCalls);
            let signature = said.signature_of(call).or(needs_one.then_some(UNSIGNED));
            set(&mut sent, "extra_content", signature.map(|it| json!({"google": {"thought_signature": it}})));
        }
        calls.push(sent);
    }
    if !calls.is_empty() && outgoing.has(Quirk::ReasoningOnCalls) && message.get(ECHOED).is_none() {
        message[ECHOED] = "".into();
    }
    set(&mut message, "tool_calls", non_empty(calls));
    message
}

fn write_call(sent: &mut Value, id: String, call: &ToolCall) {
    sent["id"] = id.into();
    sent["type"] = "function".into();
    sent["function"]["name"] = tool_name(call.name()).into();
    sent["function"]["arguments"] = arguments_text(call.arguments()).into();
}

/// Text alone is one string, as servers without pictures take nothing else.
fn user_content(contents: &[Content<'_>], outgoing: &Outgoing<'_>) -> Value {
    if contents.iter().all(|content| matches!(content, Content::Text(_))) {
        return joined(contents).into();
    }
    let parts = contents.iter().map(|content| match content {
        Content::Text(text) => json!({"type": "text", "text": text}),
        Content::Media(media) if media.medium == Medium::Picture => {
            object([("type", "image_url".into()), ("image_url", object([("url", media.data_url().into())]))])
        }
        Content::Media(media) if outgoing.has(Quirk::DocumentUrls) => {
            object([("type", "document_url".into()), ("document_url", media.data_url().into())])
        }
        Content::Media(media) => {
            let file = object([("filename", media.name.into()), ("file_data", media.data_url().into())]);
            object([("type", "file".into()), ("file", file)])
        }
    });
    parts.collect()
}
