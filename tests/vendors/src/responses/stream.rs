//! A finished response as the events that lead to it, in the order of pydantic-ai's test_openai_responses recordings.

use serde_json::{Value, json};

use super::json::{halves, list, merged, text};

pub(super) fn events(response: &Value) -> Vec<Value> {
    let start = json!({"status": "in_progress", "output": [], "usage": null, "incomplete_details": null});
    let started = merged(response, &start);
    let mut events = vec![
        json!({"type": "response.created", "response": started}),
        json!({"type": "response.in_progress", "response": started}),
    ];
    for (index, item) in list(&response["output"]).iter().enumerate() {
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": opening(item)}));
        let place = json!({"item_id": item["id"], "output_index": index});
        events.extend(progress(item).iter().map(|event| merged(event, &place)));
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    events.push(json!({"type": format!("response.{}", text(&response["status"])), "response": response}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = json!(number);
    }
    events
}

/// An item as it is when it is announced.
fn opening(item: &Value) -> Value {
    let changes = match text(&item["type"]) {
        // openai/types/responses/response_reasoning_item_param.py: the content isn't complete yet.
        "reasoning" => json!({"summary": [], "encrypted_content": halves(text(&item["encrypted_content"]))[0]}),
        "message" => json!({"status": "in_progress", "content": []}),
        "function_call" => json!({"status": "in_progress", "arguments": ""}),
        _ => return json!({"id": item["id"], "type": item["type"], "status": "in_progress"}),
    };
    merged(item, &changes)
}

fn progress(item: &Value) -> Vec<Value> {
    match text(&item["type"]) {
        "reasoning" => match list(&item["summary"]).first() {
            Some(part) => part_events(part, "reasoning_summary_part", "reasoning_summary_text", "summary_index"),
            None => Vec::new(),
        },
        "message" => part_events(&item["content"][0], "content_part", "output_text", "content_index"),
        "function_call" => {
            let [first, second] = halves(text(&item["arguments"]));
            vec![
                json!({"type": "response.function_call_arguments.delta", "delta": first, "obfuscation": "x"}),
                json!({"type": "response.function_call_arguments.delta", "delta": second, "obfuscation": "x"}),
                json!({"type": "response.function_call_arguments.done", "arguments": item["arguments"]}),
            ]
        }
        _ => ["in_progress", "searching", "completed"]
            .map(|stage| json!({"type": format!("response.web_search_call.{stage}")}))
            .into(),
    }
}

fn part_events(part: &Value, part_event: &str, text_event: &str, index_key: &str) -> Vec<Value> {
    let [first, second] = halves(text(&part["text"]));
    let empty = merged(part, &json!({"text": ""}));
    vec![
        json!({"type": format!("response.{part_event}.added"), index_key: 0, "part": empty}),
        json!({"type": format!("response.{text_event}.delta"), index_key: 0, "delta": first, "obfuscation": "x"}),
        json!({"type": format!("response.{text_event}.delta"), index_key: 0, "delta": second, "obfuscation": "x"}),
        json!({"type": format!("response.{text_event}.done"), index_key: 0, "text": part["text"]}),
        json!({"type": format!("response.{part_event}.done"), index_key: 0, "part": part}),
    ]
}
