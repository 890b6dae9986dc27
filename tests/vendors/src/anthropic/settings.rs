//! Thinking, effort, sampling and limits. Every rule here was probed unless it names another source.
//!
//! The log shortens the texts for `top_p`, `top_k` and blank stop sequences, so they may differ in a word.

use serde_json::Value;

use super::errors::{Checked, fault, unknown_field, unsupported};
use super::headers::{BINDING_CONTROLS, CONTEXT_MANAGEMENT, Headers, INTERLEAVED_THINKING, Version};
use super::models::Profile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Thinking {
    Off,
    Budget,
    Adaptive,
}

/// Whether a thinking block has a text beside its signature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Display {
    Summarized,
    Omitted,
}

pub(super) fn check(body: &Value, profile: &Profile, headers: &Headers, output_limit: u64) -> Checked<Thinking> {
    if body.get("context_management").is_some() && !headers.has_beta(CONTEXT_MANAGEMENT) {
        return unknown_field("context_management");
    }
    let Some(max_tokens) = body["max_tokens"].as_u64() else {
        return fault("field-type", "max_tokens: must be greater than or equal to 0");
    };
    if max_tokens > output_limit {
        let message = format!(
            "max_tokens: {max_tokens} > {output_limit}, which is the maximum allowed number of output tokens for {}",
            profile.name
        );
        return unsupported("output-limit", &message);
    }
    let thinking = read_thinking(&body["thinking"], profile, headers)?;
    if thinking == Thinking::Budget {
        check_budget(body["thinking"]["budget_tokens"].as_u64().unwrap_or_default(), max_tokens, headers)?;
    }
    check_effort(body, profile, thinking)?;
    check_sampling(body, profile, headers)?;
    check_stop_sequences(body)?;
    Ok(thinking)
}

pub(super) fn display(body: &Value, profile: &Profile) -> Display {
    match body["thinking"]["display"].as_str() {
        Some("omitted") => Display::Omitted,
        None if profile.thinks_by_default() => Display::Omitted,
        _ => Display::Summarized,
    }
}

fn read_thinking(config: &Value, profile: &Profile, headers: &Headers) -> Checked<Thinking> {
    let Some(name) = config["type"].as_str() else {
        return Ok(if profile.thinks_by_default() { Thinking::Adaptive } else { Thinking::Off });
    };
    // docs/build-with-claude/preserved-thinking/prefix-checks
    if config.get("block_binding").is_some() && !headers.has_beta(BINDING_CONTROLS) {
        return unknown_field(&format!("thinking.{name}.block_binding"));
    }
    if !profile.thinking_types.contains(&name) {
        let message = match name {
            "adaptive" => "adaptive thinking is not supported on this model".to_owned(),
            "between_tools" => "\"thinking.type.between_tools\" is not supported for this model.".to_owned(),
            "disabled" if profile.thinking_types.contains(&"between_tools") => {
                "To turn thinking off on this model, send \"thinking\": {\"type\": \"between_tools\"} instead of \
                 {\"type\": \"disabled\"}."
                    .to_owned()
            }
            _ => format!(
                "\"thinking.type.{name}\" is not supported for this model. Use \"thinking.type.adaptive\" and \
                 \"output_config.effort\" to control thinking behavior."
            ),
        };
        return unsupported("thinking-type", &message);
    }
    Ok(match name {
        "adaptive" => Thinking::Adaptive,
        "enabled" => Thinking::Budget,
        _ => Thinking::Off,
    })
}

fn check_budget(budget: u64, max_tokens: u64, headers: &Headers) -> Checked {
    if budget < 1024 {
        let message = "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024";
        return fault("thinking-budget", message);
    }
    // An interleaved budget spans the whole turn (docs/build-with-claude/extended-thinking).
    if budget >= max_tokens && !headers.has_beta(INTERLEAVED_THINKING) {
        return fault("thinking-budget", "`max_tokens` must be greater than `thinking.budget_tokens`.");
    }
    Ok(())
}

fn check_effort(body: &Value, profile: &Profile, thinking: Thinking) -> Checked {
    let Some(effort) = body["output_config"]["effort"].as_str() else { return Ok(()) };
    if profile.efforts.is_empty() {
        return unsupported("effort", "This model does not support the effort parameter.");
    }
    if !profile.efforts.contains(&effort) {
        let levels = profile.efforts.join(", ");
        let message = format!("This model does not support effort level '{effort}'. Supported levels: {levels}.");
        return unsupported("effort", &message);
    }
    if thinking == Thinking::Off && profile.thinks_by_default() && matches!(effort, "xhigh" | "max") {
        let message =
            format!("output_config.effort '{effort}' is not supported when thinking is disabled on this model.");
        return unsupported("effort-without-thinking", &message);
    }
    Ok(())
}

fn check_sampling(body: &Value, profile: &Profile, headers: &Headers) -> Checked {
    let asks_for_thinking = matches!(body["thinking"]["type"].as_str(), Some("adaptive" | "enabled"));
    for name in ["temperature", "top_p", "top_k"] {
        let Some(value) = body[name].as_f64() else { continue };
        // docs/api/versioning has this rule but not its text.
        if headers.version == Version::October2026 {
            return unknown_field(name);
        }
        if name != "top_k" && !(0.0..=1.0).contains(&value) {
            return fault("sampling-range", &format!("{name}: range: 0..1"));
        }
        let demand = match name {
            "temperature" if value == 1.0 => continue,
            "temperature" => Some("may only be set to 1"),
            "top_p" => (value < 0.95).then_some("must be greater than or equal to 0.95 or unset"),
            _ => Some("must be unset"),
        };
        if let Some(demand) = demand
            && asks_for_thinking
        {
            let message = format!("`{name}` {demand} when thinking is enabled or in adaptive mode.");
            return fault("sampling-with-thinking", &message);
        }
        if !profile.takes_sampling() {
            return unsupported("sampling", &format!("`{name}` is deprecated for this model."));
        }
    }
    if body.get("temperature").is_some() && body.get("top_p").is_some() {
        let message = "`temperature` and `top_p` cannot both be specified for this model. Please use only one.";
        return fault("temperature-with-top-p", message);
    }
    Ok(())
}

fn check_stop_sequences(body: &Value) -> Checked {
    let stops: Vec<&str> = body["stop_sequences"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if stops.iter().any(|stop| stop.trim().is_empty()) {
        return fault("stop-sequences", "stop_sequences: each stop sequence must contain non-whitespace");
    }
    if stops.concat().chars().count() > 2500 {
        return fault("stop-sequences", "stop_sequences: total length: 0..2,500");
    }
    Ok(())
}
