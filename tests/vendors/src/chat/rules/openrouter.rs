//! OpenRouter's rules, and those of the vendors behind it. It drops settings that a model lacks.

use serde_json::{Value, json};

use super::gemini;
use crate::chat::models::{ALL_EFFORTS, Family};
use crate::chat::pairing::{self, Unpaired};
use crate::chat::reply::GEMINI_FORMAT;
use crate::chat::request::Request;
use crate::responses::json::{is_pdf_url, list, text};
use crate::responses::problem::{Checked, Harm, Problem};

pub(super) fn check(request: &Request) -> Checked<Harm> {
    check_reasoning(request)?;
    for part in request.parts() {
        // Reported.
        if part.kind == "image_url" && !request.spec.model.takes_images {
            return Err(Problem::unsupported("picture", "No endpoints found that support image input").status(404));
        }
        // litellm/litellm_core_utils/exception_mapping_utils.py.
        if part.is_bad_picture() {
            return Err(upstream(request, "bad-picture", "Could not process image"));
        }
        // openrouter/components/chatcontentfile.py, which doesn't give the wording.
        let file = text(&part.value["file"]["file_data"]);
        if part.kind == "file" && !is_pdf_url(file) && !file.starts_with("http") {
            return Err(Problem::fault("bad-document", "Failed to parse the file"));
        }
    }
    match request.spec.family {
        Family::Claude => check_claude(request),
        Family::Gemini => check_gemini(request).map(|()| None),
        _ => Ok(None),
    }
}

/// openrouter/components/chatrequest.py; pydantic_ai/providers/openrouter.py.
fn check_reasoning(request: &Request) -> Checked {
    if request.effort().is_some_and(|effort| !ALL_EFFORTS.contains(&effort)) {
        return Err(Problem::fault("field-value", "reasoning.effort: Invalid option"));
    }
    if request.effort().is_some() && !request.body["reasoning"]["max_tokens"].is_null() {
        let message = "Only one of \"reasoning.effort\" and \"reasoning.max_tokens\" can be specified";
        return Err(Problem::fault("effort-and-budget", message));
    }
    if request.spec.family == Family::Gemini && !request.thinks() {
        return Err(Problem::unsupported("effort", "Reasoning is mandatory for this endpoint and cannot be disabled."));
    }
    Ok(())
}

/// pydantic-ai: test_openrouter_errors_raised; pydantic_ai/models/openai/_errors.py.
fn upstream(request: &Request, rule: &'static str, message: &str) -> Problem {
    if request.spec.family == Family::Claude {
        let raw = json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
        passed_on(rule, "Anthropic", &raw.to_string())
    } else {
        let raw = json!({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}});
        passed_on(rule, "Google", &raw.to_string())
    }
}

fn passed_on(rule: &'static str, provider: &str, raw: &str) -> Problem {
    Problem::fault(rule, "Provider returned error").with(json!({"metadata": {"raw": raw, "provider_name": provider}}))
}

fn check_claude(request: &Request) -> Checked<Harm> {
    if let Some(unpaired) = pairing::find(request.messages()) {
        // Reported.
        let message = match &unpaired {
            Unpaired::Calls { index, ids } => format!(
                "messages.{index}: `tool_use` ids were found without `tool_result` blocks immediately after: {}.",
                ids.join(", ")
            ),
            Unpaired::Result { index, id } => {
                format!("messages.{index}.content.0: unexpected `tool_use_id` found in `tool_result` blocks: {id}.")
            }
        };
        return Err(upstream(request, unpaired.rule(), &message));
    }
    check_cache_marks(request)?;
    if let Some(index) = request.messages().iter().position(|message| has_unsigned_thought(request, message)) {
        let message = format!("messages.{index}.content.0: Invalid `signature` in `thinking` block");
        return Err(upstream(request, "changed-reasoning", &message));
    }
    // pydantic_ai/providers/openrouter.py.
    if request.forces_call() && request.effort().is_some_and(|effort| effort != "none") {
        return Ok(Some("ignored-effort"));
    }
    // Reported: the model goes on without its earlier thinking.
    let returned = |message: &Value| claude_thoughts(message).map(|detail| text(&detail["text"])).collect();
    Ok((request.thinks() && request.has_lost_thought(returned)).then_some("dropped-reasoning"))
}

/// litellm/integrations/anthropic_cache_control_hook.py; pydantic_ai/models/openrouter.py.
fn check_cache_marks(request: &Request) -> Checked {
    let marked: Vec<_> = request.parts().filter(|part| part.value["cache_control"].is_object()).collect();
    if let Some(part) = marked.iter().find(|part| part.value["text"] == "") {
        let place = format!("messages.{}.content.{}", part.message, part.index);
        let message = format!("{place}.text: cache_control cannot be set for empty text blocks");
        return Err(upstream(request, "cache-marks", &message));
    }
    let others = request.tools().iter().chain([request.body]).filter(|other| other["cache_control"].is_object());
    let count = marked.len() + others.count();
    if count > 4 {
        let message = format!("A maximum of 4 blocks with cache_control may be provided. Found {count}.");
        return Err(upstream(request, "cache-marks", &message));
    }
    Ok(())
}

/// A detail without a format is taken for Claude's.
fn claude_thoughts(message: &Value) -> impl Iterator<Item = &Value> {
    let details = list(&message["reasoning_details"]).iter();
    details.filter(|detail| detail["type"] == "reasoning.text" && detail["format"] != GEMINI_FORMAT)
}

/// github.com/OpenRouterTeam/ai-sdk-provider, src/chat/convert-to-openrouter-chat-messages.ts.
fn has_unsigned_thought(request: &Request, message: &Value) -> bool {
    let issued: Vec<Value> = request.replies.iter().flat_map(|reply| reply.details(Family::Claude)).collect();
    let is_issued = |detail: &Value| {
        issued.iter().any(|original| original["text"] == detail["text"] && original["signature"] == detail["signature"])
    };
    let is_bare = !text(&message["reasoning"]).is_empty() && list(&message["reasoning_details"]).is_empty();
    is_bare || !claude_thoughts(message).all(is_issued)
}

/// Reported. Calls of another model pass, as no refusal of them is on record.
fn check_gemini(request: &Request) -> Checked {
    if let Some(unpaired) = pairing::find(request.messages()) {
        return Err(upstream(request, unpaired.rule(), &gemini::unpaired_message(&unpaired)));
    }
    for (_, message) in request.steps_of_turn() {
        let Some(original) = request.original(message) else { continue };
        let encrypted =
            list(&message["reasoning_details"]).iter().find(|detail| detail["type"] == "reasoning.encrypted");
        let (rule, cause) = match encrypted {
            None => ("missing-reasoning", gemini::MISSING_SIGNATURE),
            Some(detail) if detail["data"] != original.signature(0) => {
                ("changed-reasoning", "Corrupted thought signature.")
            }
            Some(_) => continue,
        };
        let raw = format!(
            "Gemini models require OpenRouter reasoning details to be preserved in each request. Please refer to our \
             docs: https://openrouter.ai/docs/guides/best-practices/reasoning-tokens#preserving-reasoning-blocks. \
             Upstream error: {}",
            json!({"error": {"code": 400, "message": cause, "status": "INVALID_ARGUMENT"}})
        );
        return Err(passed_on(rule, "Google", &raw));
    }
    Ok(())
}
