//! Tools, the choice among them, and the schema of the reply.

use serde_json::Value;

use super::errors::{Checked, fault, unsupported};
use super::models::Profile;
use super::schema::Grammar;
use super::settings::Thinking;
use super::shape;
use crate::script::{Seen, ToolChoice};

pub(super) fn read(body: &Value, profile: &Profile, thinking: Thinking, seen: &mut Seen) -> Checked {
    let mut grammar = Grammar::default();
    let mut names = Vec::new();
    for (index, tool) in body["tools"].as_array().into_iter().flatten().enumerate() {
        let name = tool["name"].as_str().unwrap_or_default();
        // Probed.
        if names.contains(&name) {
            return fault("duplicate-tool", "tools: Tool names must be unique.");
        }
        names.push(name);
        if is_vendors_own(tool) {
            continue;
        }
        let path = format!("tools.{index}.custom");
        shape::check_custom_tool(tool, &path)?;
        // Probed.
        if !is_identifier(name) || name.len() > 128 {
            return fault("tool-name", &format!("{path}.name: String should match pattern '^[a-zA-Z0-9_-]{{1,128}}$'"));
        }
        check_parameters(&tool["input_schema"], &format!("{path}.input_schema"))?;
        if tool["strict"] == true {
            grammar.add_tool(&tool["input_schema"], &path)?;
        }
        seen.tools.push((name.to_owned(), tool["input_schema"].clone()));
    }
    if let Some(schema) = body["output_config"]["format"].get("schema") {
        grammar.add(schema, "output_config.format.schema")?;
        seen.output_schema = Some(schema.clone());
    }
    grammar.check_size()?;
    seen.tool_choice = read_choice(&body["tool_choice"], &names, profile, thinking)?;
    Ok(())
}

pub(super) fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
}

/// The type of such a tool ends in a date, as `web_search_20250305` does (sdk/types/tool_union_param.py).
fn is_vendors_own(tool: &Value) -> bool {
    tool["type"].as_str().is_some_and(|name| name.ends_with(|it: char| it.is_ascii_digit()))
}

fn check_parameters(schema: &Value, path: &str) -> Checked {
    // Probed.
    match schema.get("type") {
        None => return fault("tool-schema", &format!("{path}.type: Field required")),
        Some(name) if name != "object" => {
            return fault("tool-schema", &format!("{path}.type: Input should be 'object'"));
        }
        Some(_) => {}
    }
    // Reported.
    if ["oneOf", "allOf", "anyOf"].iter().any(|keyword| schema.get(keyword).is_some()) {
        let message = format!("{path}: input_schema does not support oneOf, allOf, or anyOf at the top level");
        return fault("tool-schema", &message);
    }
    // Reported.
    let mut names = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
    if names.any(|name| name.len() > 64 || !is_identifier(&name.replace('.', "_"))) {
        let message = format!("{path}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{{1,64}}$'");
        return fault("parameter-name", &message);
    }
    Ok(())
}

/// Probed.
fn read_choice(choice: &Value, names: &[&str], profile: &Profile, thinking: Thinking) -> Checked<ToolChoice> {
    let forced = match (choice["type"].as_str(), choice["name"].as_str()) {
        (Some("none"), _) => return Ok(ToolChoice::None),
        (Some("any"), _) => ToolChoice::Required,
        (_, Some(name)) if names.contains(&name) => ToolChoice::Tool(name.to_owned()),
        (_, Some(name)) => return fault("unknown-tool-choice", &format!("Tool '{name}' not found in provided tools")),
        _ => return Ok(ToolChoice::Auto),
    };
    if !profile.takes_forced_tools() {
        return unsupported("forced-tool", "tool_choice: type \"tool\" and \"any\" are not supported for this model.");
    }
    if thinking == Thinking::Budget {
        return fault("forced-tool-with-thinking", "Thinking may not be enabled when tool_choice forces tool use.");
    }
    Ok(forced)
}
