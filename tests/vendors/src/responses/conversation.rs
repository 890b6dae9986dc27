//! The rules on how items follow each other and match what was issued.

use serde_json::Value;

use super::json::{is_among, text};
use super::memory::Memory;
use super::models::Generation;
use super::problem::{Checked, Harm, Problem};
use super::request::{Request, readable, type_of};

pub(super) fn check(request: &Request, memory: &Memory) -> Checked {
    for (index, item) in request.items.iter().enumerate() {
        let (before, after) = (&request.items[..index], &request.items[index + 1..]);
        // Reported.
        if let Some(id) = item["id"].as_str().filter(|id| before.iter().any(|other| other["id"] == *id)) {
            let message =
                format!("Duplicate item found with id {id}. Remove duplicate items from your input and try again.");
            return Err(Problem::fault("duplicate-item", message).at("input"));
        }
        if item["type"] == "reasoning" {
            check_encryption(item, memory)?;
            check_follower(item, after.first(), memory)?;
        }
        check_reasoning_before(item, before, memory)?;
        check_pairing(item, before, after)?;
    }
    Ok(())
}

/// github.com/openai/codex/issues/35334. That it is bound to its item's id is reported.
fn check_encryption(reasoning: &Value, memory: &Memory) -> Checked {
    let id = &reasoning["id"];
    let reason = match memory.with_same("encrypted_content", reasoning) {
        None if reasoning["encrypted_content"].is_string() => "could not be decrypted or parsed",
        Some(issued) if id.is_string() && issued.item["id"] != *id => "item_id did not match the target item id",
        _ => return Ok(()),
    };
    let subject = id.as_str().map_or("gAAA...".into(), |id| format!("for item {id}"));
    let message = format!("The encrypted content {subject} could not be verified. Reason: Encrypted content {reason}.");
    Err(Problem::fault("changed-reasoning", message).code("invalid_encrypted_content"))
}

/// pydantic-ai: test_openai_responses_thinking_with_modified_history.
///
/// Unless it was stored, the follower may lack its id, which github.com/langchain-ai/langchain/pull/38372 relies on.
fn check_follower(reasoning: &Value, next: Option<&Value>, memory: &Memory) -> Checked {
    let Some(issued) = memory.with_same("id", reasoning) else { return Ok(()) };
    let is_followed = next.is_some_and(|next| match next["id"].as_str() {
        Some(id) if issued.is_stored => issued.follower.as_deref() == Some(id),
        _ => !issued.is_stored && is_from_model(next),
    });
    if is_followed {
        return Ok(());
    }
    let id = text(&reasoning["id"]);
    let message = format!("Item '{id}' of type 'reasoning' was provided without its required following item.");
    Err(Problem::fault("reasoning-without-follower", message).at("input"))
}

fn is_from_model(item: &Value) -> bool {
    item["role"] == "assistant" || is_among(type_of(item), "function_call web_search_call reasoning")
}

/// github.com/openai/openai-dotnet/issues/1050, and github.com/NousResearch/hermes-agent/pull/102282 without storage.
fn check_reasoning_before(item: &Value, before: &[Value], memory: &Memory) -> Checked {
    let Some(reasoning) = memory.with_same("id", item).and_then(|issued| issued.reasoning.as_deref()) else {
        return Ok(());
    };
    if item["type"] == "reasoning" || before.iter().any(|other| other["id"] == reasoning) {
        return Ok(());
    }
    let (id, kind) = (text(&item["id"]), type_of(item));
    let message =
        format!("Item '{id}' of type '{kind}' was provided without its required 'reasoning' item: '{reasoning}'.");
    Err(Problem::fault("follower-without-reasoning", message).at("input"))
}

/// pydantic_ai/providers/openai.py. The wording is reported.
fn check_pairing(item: &Value, before: &[Value], after: &[Value]) -> Checked {
    let id = text(&item["call_id"]);
    let has = |items: &[Value], kind: &str| items.iter().any(|other| other["type"] == kind && other["call_id"] == id);
    let (rule, message) = match type_of(item) {
        "function_call" if !has(after, "function_call_output") => {
            ("unpaired-call", format!("No tool output found for function call {id}."))
        }
        "function_call_output" if !has(before, "function_call") => {
            ("unpaired-result", format!("No tool call found for function call output with call_id {id}."))
        }
        _ => return Ok(()),
    };
    Err(Problem::fault(rule, message).at("input"))
}

pub(super) fn harm(request: &Request, memory: &Memory, removals: &[Value]) -> Harm {
    if request.spec.generation >= Generation::Phased && request.items.iter().any(|item| has_lost_phase(item, memory)) {
        return Some("dropped-phase");
    }
    // developers.openai.com/api/docs/guides/keep-prefix-unchanged.
    if removals.iter().any(|removal| removal["reason"] == "prefix_mismatch") {
        return Some("changed-prefix");
    }
    let mut turn = request.turn_start()..request.items.len();
    turn.any(|index| has_lost_reasoning(request, index, memory)).then_some("dropped-reasoning")
}

/// openai/types/responses/easy_input_message_param.py. A message without an id is known by its text.
fn has_lost_phase(item: &Value, memory: &Memory) -> bool {
    if item["role"] != "assistant" {
        return false;
    }
    let messages = memory.issued().map(|issued| &issued.item).filter(|original| original["type"] == "message");
    let originals: Vec<&Value> = messages.filter(|original| readable(original) == readable(item)).collect();
    let is_kept = |original: &&Value| original["phase"].is_null() || original["phase"] == item["phase"];
    !originals.is_empty() && !originals.iter().any(is_kept)
}

/// openai/types/responses/response_reasoning_item_param.py. Nothing is lost once the model or the prefix has changed.
fn has_lost_reasoning(request: &Request, index: usize, memory: &Memory) -> bool {
    let (item, before) = (&request.items[index], &request.items[..index]);
    let Some(call) = memory.with_same("call_id", item).filter(|_| item["type"] == "function_call") else {
        return false;
    };
    let Some(reasoning) = call.reasoning.as_deref() else { return false };
    let mut returned = before.iter().filter_map(|other| memory.original_of_reasoning(other));
    call.model == request.spec.model.name
        && call.prefix == request.prefix(before)
        && !returned.any(|issued| issued.item["id"] == reasoning)
}
