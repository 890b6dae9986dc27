//! What `call TOOL --help` says of a tool's parameters.

use helve::__private::{branches, is_required, types};
use helve::ToolDefinition;
use serde_json::Value;

use crate::schema::choices;

pub struct ToolHelp {
    /// The usage with a flag for each parameter.
    pub with_flags: String,
    pub with_json: String,
    /// Each flag, and what is known of its parameter.
    pub rows: Vec<[String; 2]>,
}

impl ToolHelp {
    /// `invocation` is what goes before the tool's name.
    pub fn of(invocation: &str, tool: &ToolDefinition) -> Self {
        let schema = tool.input_schema();
        let start = format!("{invocation} {}", tool.name());
        let mut help = Self { with_json: format!("{start} JSON"), with_flags: start, rows: Vec::new() };
        let Some(properties) = schema["properties"].as_object() else { return help };
        for (name, property) in properties {
            let flag = format!("--{name} {}", placeholder(property));
            help.with_flags += &if is_required(schema, name) { format!(" {flag}") } else { format!(" [{flag}]") };
            help.rows.push([flag, explain(schema, name)]);
        }
        help
    }
}

fn placeholder(property: &Value) -> String {
    let kinds: Vec<&str> = types(property).into_iter().filter(|kind| *kind != "null").collect();
    match kinds.as_slice() {
        ["string"] => "TEXT".into(),
        ["boolean"] => "[true|false]".into(),
        ["array"] => format!("{}...", placeholder(&property["items"])),
        [kind @ ("integer" | "number")] => kind.to_uppercase(),
        _ => "JSON".into(),
    }
}

/// One variant of an enum: its value, or its fields with the values of its tags.
fn form(variant: &Value) -> Option<String> {
    let Some(fields) = variant["properties"].as_object() else {
        let values = choices(variant).iter();
        return Some(values.map(Value::to_string).collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty());
    };
    let fields = fields.iter().map(|(name, field)| match choices(field) {
        [tag] => format!("{name}: {tag}"),
        _ => name.clone(),
    });
    Some(format!("{{{}}}", fields.collect::<Vec<_>>().join(", ")))
}

fn explain(schema: &Value, name: &str) -> String {
    let property = &schema["properties"][name];
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut facts = Vec::new();
    if is_required(schema, name) {
        facts.push("required".to_owned());
    }
    if let Some(values) = property["enum"].as_array().or(property["items"]["enum"].as_array()) {
        facts.push(format!("one of: {}", values.iter().map(plain).collect::<Vec<_>>().join(", ")));
    }
    if let Some(fields) = property["properties"].as_object().or(property["items"]["properties"].as_object()) {
        facts.push(format!("fields: {}", fields.keys().map(String::as_str).collect::<Vec<_>>().join(", ")));
    }
    let forms = [property, &property["items"]].into_iter().flat_map(branches).filter_map(form);
    let forms: Vec<String> = forms.collect();
    if !forms.is_empty() {
        facts.push(format!("one of: {}", forms.join(", ")));
    }
    let keywords = [
        ("default", "default"),
        ("minimum", "min"),
        ("maximum", "max"),
        ("minLength", "min length"),
        ("maxLength", "max length"),
        ("minItems", "min items"),
        ("maxItems", "max items"),
        ("pattern", "pattern"),
    ];
    facts.extend(keywords.iter().filter_map(|(key, name)| Some(format!("{name}: {}", plain(property.get(key)?)))));
    let description = property["description"].as_str().unwrap_or_default();
    if facts.is_empty() { description.to_owned() } else { format!("{description} [{}]", facts.join("; ")) }
}
