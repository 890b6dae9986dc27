//! Adds the fields of a provider's `body` and of hooks to a request.

use helve::Args;
use serde_json::Value;

use crate::json::list;

/// These hold many unrelated settings, so one can be given without losing ours.
const GROUPS: [&str; 5] = ["options", "generationConfig", "reasoning", "output_config", "text"];

/// What marks a tool as one that the client runs, in any of the APIs.
const SIGNS_OF_FUNCTIONS: [&str; 4] = ["function", "parameters", "input_schema", "functionDeclarations"];

pub(crate) fn add(body: &mut Value, extra: &Args) {
    let Value::Object(fields) = body else { return };
    for (name, value) in extra {
        match (fields.get_mut(name), value) {
            (_, Value::Null) => drop(fields.shift_remove(name)),
            (Some(group), Value::Object(more)) if GROUPS.contains(&name.as_str()) && group.is_object() => {
                add(group, more);
            }
            (Some(Value::Array(tools)), Value::Array(more)) if name == "tools" && are_the_vendors_own(value) => {
                tools.extend(more.iter().cloned());
            }
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}

fn are_the_vendors_own(tools: &Value) -> bool {
    let is_function = |tool: &Value| SIGNS_OF_FUNCTIONS.iter().any(|sign| tool.get(sign).is_some());
    !list(tools).is_empty() && !list(tools).iter().any(is_function)
}
