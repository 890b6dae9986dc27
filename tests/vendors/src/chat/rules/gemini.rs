//! Gemini's rules. Each is reported unless it names a source.

use crate::api::RefusalKind;
use crate::chat::pairing::{self, Unpaired};
use crate::chat::request::Request;
use crate::chat::structure::kind_of_unknown;
use crate::responses::json::{is_among, is_pdf_url, keys, text};
use crate::responses::problem::{Checked, Harm, Problem};

/// Google publishes no list. These are the common fields whose refusal is not on record.
const FIELDS: &str = "model messages stream stream_options max_tokens max_completion_tokens temperature top_p n stop \
                      presence_penalty tools tool_choice parallel_tool_calls response_format reasoning_effort \
                      service_tier modalities user extra_body";

pub(super) const MISSING_SIGNATURE: &str = "Function call is missing a thought_signature in functionCall parts. This \
                                            is required for tools to work correctly, and missing thought_signature \
                                            may lead to degraded model performance.";

pub(super) fn check(request: &Request) -> Checked<Harm> {
    check_settings(request)?;
    for part in request.parts() {
        if part.kind != "text" && !(part.kind == "image_url" && part.role == "user") {
            let message = format!("Invalid content part type: {}", part.kind);
            return Err(Problem::unsupported("part-type", message));
        }
        if part.is_bad_picture() && !is_pdf_url(part.url()) {
            return Err(Problem::fault("bad-picture", "Unable to process input image. Please retry or report."));
        }
    }
    if let Some(unpaired) = pairing::find(request.messages()) {
        return Err(Problem::fault(unpaired.rule(), unpaired_message(&unpaired)));
    }
    check_signatures(request)?;
    Ok(None)
}

fn check_settings(request: &Request) -> Checked {
    // github.com/ed-donner/agents/issues/45, github.com/leookun/cursor-byok/issues/112.
    let unknown: Vec<&str> = keys(request.body).filter(|key| !is_among(key, FIELDS)).collect();
    if let Some(first) = unknown.first() {
        let line = |key| format!("Invalid JSON payload received. Unknown name \"{key}\": Cannot find field.");
        let lines: Vec<String> = unknown.iter().map(line).collect();
        return Err(Problem::new(kind_of_unknown(first), "unknown-field", lines.join("\n")));
    }
    if let Some(effort) = request.lacking_effort() {
        // The second message lists efforts that the model then refuses. `none` is taken to mean `minimal`.
        let message = if is_among(effort, "none minimal") {
            "Thinking level MINIMAL is not supported for this model. Please retry with other thinking level.".into()
        } else {
            format!("Invalid reasoning_effort: {effort}. Valid values are: high, low, medium, minimal, none")
        };
        return Err(Problem::unsupported("effort", message));
    }
    if let Some(index) = request.tools().iter().position(|tool| !is_function_name(text(&tool["function"]["name"]))) {
        let message = format!(
            "* GenerateContentRequest.tools[0].function_declarations[{index}].name: Invalid function name. Must \
             start with a letter or an underscore."
        );
        return Err(Problem::fault("tool-name", message));
    }
    Ok(())
}

fn is_function_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.len() <= 128
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.:-".contains(letter))
}

pub(super) fn unpaired_message(unpaired: &Unpaired) -> String {
    match unpaired {
        Unpaired::Calls { .. } => "Please ensure that the number of function response parts is equal to the number of \
                                   function call parts of the function call turn."
            .into(),
        // A result gets its name from the call with its id.
        Unpaired::Result { index, .. } => {
            format!("* GenerateContentRequest.contents[{index}].parts[0].function_response.name: Name cannot be empty.")
        }
    }
}

/// github.com/earendil-works/pi/pull/3234; litellm/llms/vertex_ai/gemini/rejected_thought_signature_retry.py.
fn check_signatures(request: &Request) -> Checked {
    for call in request.calls() {
        let Some(signature) = call["extra_content"]["google"]["thought_signature"].as_str() else { continue };
        // pydantic_ai/models/google.py: this stands in for the signature of another model's call.
        let is_waived = signature == "skip_thought_signature_validator";
        if !is_waived && !request.replies.iter().any(|reply| reply.signature(0) == signature) {
            return Err(Problem::fault("changed-reasoning", "Corrupted thought signature."));
        }
    }
    for (_, message) in request.steps_of_turn() {
        if !message["tool_calls"][0]["extra_content"]["google"]["thought_signature"].is_string() {
            let kind = if request.original(message).is_some() { RefusalKind::Fault } else { RefusalKind::Unsupported };
            return Err(Problem::new(kind, "missing-reasoning", MISSING_SIGNATURE));
        }
    }
    Ok(())
}
