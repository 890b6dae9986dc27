//! The rules on a request's settings.

use serde_json::json;

use super::json::list;
use super::memory::Memory;
use super::models::Generation;
use super::problem::{Checked, Harm, Problem, listed};
use super::request::Request;
use super::{limits, schema, shape};
use crate::script::ToolChoice;

pub(super) fn check(request: &Request) -> Checked {
    let body = request.body;
    limits::temperature(body)?;
    limits::length("cache-key", &body["prompt_cache_key"], "prompt_cache_key", 64)?;
    // Reported. No refusal of a limit above the model's own is on record.
    if let Some(limit @ ..16) = body["max_output_tokens"].as_i64() {
        let message = format!(
            "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got {limit} instead."
        );
        return Err(Problem::fault("output-limit", message).at("max_output_tokens").code("integer_below_min_value"));
    }
    check_reasoning(request)?;
    // pydantic_ai/profiles/openai.py: SAMPLING_PARAMS. The default of 1 is reported to pass.
    for key in ["temperature", "top_p"] {
        if request.thinks() && body[key].as_f64().is_some_and(|value| value != 1.0) {
            return Err(Problem::unsupported_parameter("sampling", key));
        }
    }
    check_tool_choice(request)
}

/// All reported.
fn check_reasoning(request: &Request) -> Checked {
    let (body, spec) = (request.body, request.spec);
    let all = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
    shape::one_of(&body["reasoning"]["effort"], "reasoning.effort", &all)?;
    shape::one_of(&body["reasoning"]["summary"], "reasoning.summary", &["concise", "detailed", "auto"])?;
    if let Some(effort) = request.effort().filter(|effort| !spec.efforts.contains(effort)) {
        if spec.efforts.is_empty() {
            return Err(Problem::unsupported_parameter("effort", "reasoning.effort"));
        }
        let (name, efforts) = (spec.model.name, listed(spec.efforts));
        let message = format!(
            "Unsupported value: '{effort}' is not supported with the '{name}' model. Supported values are: {efforts}."
        );
        return Err(Problem::unsupported("effort", message).at("reasoning.effort").code("unsupported_value"));
    }
    if spec.efforts.is_empty() && list(&body["include"]).contains(&json!("reasoning.encrypted_content")) {
        let message = "Encrypted content is not supported with this model.";
        return Err(Problem::unsupported("include", message).at("include"));
    }
    if spec.refuses_summary && body["reasoning"]["summary"].is_string() {
        let message = "Your organization must be verified to generate reasoning summaries. Please go to: \
                       https://platform.openai.com/settings/organization/general and click on Verify Organization.";
        return Err(Problem::unsupported("summary", message).at("reasoning.summary").code("unsupported_value"));
    }
    Ok(())
}

fn check_tool_choice(request: &Request) -> Checked {
    let choice = &request.body["tool_choice"];
    if choice.is_string() {
        shape::one_of(choice, "tool_choice", &["none", "auto", "required"])?;
    } else if choice["type"] == "function" && choice["name"].is_null() {
        return Err(shape::missing("tool_choice.name"));
    }
    let tools = request.tools();
    let message = match request.tool_choice() {
        // Reported.
        ToolChoice::Required if tools.is_empty() => {
            "Tool choice 'required' must be specified with 'tools' parameter.".to_owned()
        }
        // pydantic_ai/profiles/openai.py.
        ToolChoice::Tool(name) if !tools.iter().any(|tool| tool["name"] == name) => {
            format!("Tool choice '{name}' not found in 'tools' parameter.")
        }
        _ => return Ok(()),
    };
    Err(Problem::fault("tool-choice", message).at("tool_choice"))
}

pub(super) fn harm(request: &Request, memory: &Memory) -> Harm {
    // developers.openai.com/api/docs/guides/function-calling: a tool that doesn't say is made strict, so that the
    // model has to fill in every optional argument.
    let unsaid = |tool: &&serde_json::Value| tool.get("strict").is_none();
    if request.tools().iter().filter(unsaid).any(|tool| schema::optional_property(&tool["parameters"]).is_some()) {
        return Some("implicit-strict");
    }
    // developers.openai.com/api/docs/guides/keep-prefix-unchanged: they follow the input and are never cached.
    let is_repeated = request.body["instructions"].as_str().is_some_and(|now| memory.were_last_instructions(now));
    (request.spec.generation == Generation::PrefixBound && is_repeated).then_some("uncached-instructions")
}
