//! `generationConfig`: limits, sampling, thinking and JSON output.

use serde_json::Value;

use super::errors::{Checked, fault, field_fault, unsupported};
use super::models::Profile;
use super::shape::items;
use crate::script::{Seen, ToolChoice};

/// It reads the tools in `seen`.
pub(super) fn read(config: &Value, profile: &Profile, output_limit: u64, seen: &mut Seen) -> Checked {
    // Reported of Vertex. The Gemini API may lower the value instead.
    if let Some(wanted) = config["maxOutputTokens"].as_i64()
        && !(1..=output_limit.cast_signed()).contains(&wanted)
    {
        let message = format!(
            "Unable to submit request because it has a maxOutputTokens value of {wanted} but the supported range is \
             from 1 (inclusive) to {} (exclusive). Update the value and try again.",
            output_limit + 1
        );
        return unsupported("output-limit", &message);
    }
    check_sampling(config)?;
    seen.thinks = read_thinking(&config["thinkingConfig"], profile)?;
    if config["responseMimeType"] == "application/json" {
        check_json_beside_tools(profile, seen)?;
    }
    seen.output_schema = read_schema(config)?;
    Ok(())
}

fn check_sampling(config: &Value) -> Checked {
    // Reported.
    if config["temperature"].as_f64().is_some_and(|temperature| !(0.0..=2.0).contains(&temperature)) {
        let problem = "temperature must be in the range [0.0, 2.0].";
        return field_fault("sampling-range", "generation_config.temperature", problem);
    }
    // pydantic_ai/profiles/google.py
    if ["presencePenalty", "frequencyPenalty"].iter().any(|name| config[name].as_f64().is_some_and(|it| it != 0.0)) {
        return fault("penalty", "Penalty is not enabled for this model");
    }
    // Reported.
    if items(&config["stopSequences"]).len() > 5 {
        let problem = "the number of stop_sequences must not exceed 5";
        return field_fault("stop-sequences", "generation_config.stop_sequences", problem);
    }
    Ok(())
}

/// Whether the model thinks. The rules are from docs/thinking, and their texts are reported.
fn read_thinking(config: &Value, profile: &Profile) -> Checked<bool> {
    if !profile.can_think() {
        return match config {
            Value::Null => Ok(false),
            _ => unsupported("no-thinking", &format!("Thinking is not enabled for models/{}", profile.name)),
        };
    }
    match (config["thinkingLevel"].as_str(), config["thinkingBudget"].as_i64()) {
        (Some(_), Some(_)) => {
            fault("level-with-budget", "You can only set only one of thinking budget and thinking level.")
        }
        (Some(_), None) if !profile.has_levels() => {
            unsupported("thinking-level", "Thinking level is not supported for this model.")
        }
        (Some(level), None) if !profile.levels.contains(&level) => {
            let message = format!(
                "Thinking level {level} is not supported for this model. Please retry with other thinking level."
            );
            unsupported("thinking-level", &message)
        }
        (Some(level), None) => Ok(level != "MINIMAL"),
        (None, None | Some(-1)) => Ok(true),
        (None, Some(budget)) if profile.budgets.contains(&budget) => Ok(budget > 0 || !profile.obeys_budgets()),
        (None, Some(0)) => {
            unsupported("thinking-budget", "Budget 0 is invalid. This model only works in thinking mode.")
        }
        (None, Some(budget)) => {
            let (least, most) = (profile.budgets.start(), profile.budgets.end());
            let message =
                format!("The thinking budget {budget} is invalid. Please choose a value between {least} and {most}.");
            unsupported("thinking-budget", &message)
        }
    }
}

/// Reported.
fn check_json_beside_tools(profile: &Profile, seen: &Seen) -> Checked {
    let ending = "with a response mime type: 'application/json' is unsupported";
    match seen.tool_choice {
        ToolChoice::Required | ToolChoice::Tool(_) => {
            fault("json-with-forced-tool", &format!("Forced function calling (ANY mode) {ending}"))
        }
        // A choice of none is the same as no declarations (sdk, `FunctionCallingConfigMode`).
        ToolChoice::Auto if !seen.tools.is_empty() && !profile.has_levels() => {
            unsupported("json-with-tools", &format!("Function calling {ending}"))
        }
        _ => Ok(()),
    }
}

/// The sdk's `GenerationConfig` has these rules but not their texts.
fn read_schema(config: &Value) -> Checked<Option<Value>> {
    let schema = match (config.get("responseJsonSchema"), config.get("responseSchema")) {
        (Some(_), Some(_)) => {
            return fault("output-schema", "response_schema must not be set when response_json_schema is set.");
        }
        (Some(schema), None) | (None, Some(schema)) => schema,
        (None, None) => return Ok(config["responseFormat"]["text"].get("schema").cloned()),
    };
    if !matches!(config["responseMimeType"].as_str(), Some("application/json" | "text/x.enum")) {
        return fault("output-schema", "A response schema with a response mime type 'text/plain' is unsupported.");
    }
    Ok(Some(schema.clone()))
}
