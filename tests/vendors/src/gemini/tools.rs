//! Declarations of functions, and the choice among them.

use serde_json::{Value, json};

use super::errors::{Checked, fault, field_fault};
use super::shape::items;
use crate::script::{Seen, ToolChoice};

pub(super) fn read(body: &Value, seen: &mut Seen) -> Checked {
    for (tool_index, tool) in items(&body["tools"]).iter().enumerate() {
        for (index, declaration) in items(&tool["functionDeclarations"]).iter().enumerate() {
            let path = format!("tools[{tool_index}].function_declarations[{index}]");
            let name = declaration["name"].as_str().unwrap_or_default();
            check_name(name, &path)?;
            // Reported.
            if seen.tools.iter().any(|(other, _)| other == name) {
                return fault("duplicate-tool", &format!("Duplicate function declaration found: {name}"));
            }
            seen.tools.push((name.to_owned(), read_parameters(declaration, &path)?));
        }
    }
    if let Some(config) = body["toolConfig"].get("functionCallingConfig") {
        seen.tool_choice = read_choice(config, &seen.tools)?;
    }
    Ok(())
}

/// sdk, `FunctionDeclaration`; the text is reported.
fn check_name(name: &str, path: &str) -> Checked {
    let starts_well = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
    if starts_well && name.len() <= 128 && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.:-".contains(it)) {
        return Ok(());
    }
    let problem = "Invalid function name. Must start with a letter or an underscore. Must be alphameric (a-z, A-Z, \
                   0-9), underscores (_), dots (.), colons (:), or dashes (-), with a maximum length of 128.";
    field_fault("tool-name", &format!("{path}.name"), problem)
}

/// The sdk's `FunctionDeclaration` has these rules but not their texts.
fn read_parameters(declaration: &Value, path: &str) -> Checked<Value> {
    match (declaration.get("parametersJsonSchema"), declaration.get("parameters")) {
        (Some(_), Some(_)) => {
            field_fault("tool-schema", path, "parameters_json_schema must not be set when parameters is set.")
        }
        (Some(schema), None) if schema["type"].as_str().is_some_and(|name| !name.eq_ignore_ascii_case("object")) => {
            field_fault("tool-schema", path, "parameters_json_schema must describe an object.")
        }
        (Some(schema), None) | (None, Some(schema)) => Ok(schema.clone()),
        (None, None) => Ok(json!({"type": "object"})),
    }
}

fn read_choice(config: &Value, tools: &[(String, Value)]) -> Checked<ToolChoice> {
    // pydantic_ai/models/google.py
    if tools.is_empty() {
        return fault("choice-without-tools", "Function calling config is set without function_declarations.");
    }
    let allowed: Vec<&str> = items(&config["allowedFunctionNames"]).iter().filter_map(Value::as_str).collect();
    // The sdk's `FunctionCallingConfig` has these two rules but not their texts.
    let path = "tool_config.function_calling_config.allowed_function_names";
    if allowed.iter().any(|name| tools.iter().all(|(declared, _)| declared != name)) {
        return field_fault("unknown-tool-choice", path, "must be a subset of the provided function_declarations.");
    }
    match (config["mode"].as_str(), allowed.as_slice()) {
        (Some("ANY"), [name]) => Ok(ToolChoice::Tool((*name).to_owned())),
        (Some("ANY"), _) => Ok(ToolChoice::Required),
        (Some("NONE"), []) => Ok(ToolChoice::None),
        (Some("VALIDATED"), _) | (_, []) => Ok(ToolChoice::Auto),
        _ => field_fault("names-without-any", path, "may be set only when the function calling mode is ANY."),
    }
}
