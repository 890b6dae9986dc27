//! A tool's parameters as command-line flags.

use helve::__private::{branches, is_required, types};
use helve::{Args, ToolDefinition};
use serde_json::Value;

use super::screen::{self, Stream, Tone};
use helve_core::schema::choices;

/// `--name`, `--name VALUE` or `--name=VALUE`.
#[derive(Clone, PartialEq)]
pub(super) struct Flag {
    pub(super) name: String,
    pub(super) value: Option<String>,
}

/// Splits words into flags and the rest. A word that starts with `--` is never a value.
pub(super) fn split(words: &[String], is_switch: impl Fn(&str) -> bool) -> (Vec<Flag>, Vec<String>) {
    let (mut flags, mut rest) = (Vec::new(), Vec::new());
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--") else {
            rest.push(word.clone());
            continue;
        };
        flags.push(match flag.split_once('=') {
            Some((name, value)) => Flag { name: name.to_owned(), value: Some(value.to_owned()) },
            None if flag.is_empty() => continue,
            None => {
                let value = words.next_if(|next| !is_switch(flag) && !next.starts_with("--")).cloned();
                Flag { name: flag.to_owned(), value }
            }
        });
    }
    (flags, rest)
}

/// The parameter that a flag names, with `-` standing for `_` if need be.
pub(super) fn find<'a>(schema: &'a Value, flag: &str) -> Option<(&'a String, &'a Value)> {
    let properties = schema["properties"].as_object()?;
    properties.get_key_value(flag).or_else(|| properties.get_key_value(&flag.replace('-', "_")))
}

/// Makes arguments of flags. Unknown names and unfit values stay in, for the pipeline to explain.
pub(super) fn to_arguments(schema: &Value, flags: &[Flag]) -> Result<Value, String> {
    let mut arguments = Args::new();
    for Flag { name: flag, value } in flags {
        let (name, property) = find(schema, flag).unwrap_or((flag, &Value::Null));
        let kinds = types(property);
        let value = match value {
            Some(text) => read(property, text),
            None if kinds.contains(&"boolean") || property.is_null() => true.into(),
            None => return Err(format!("`--{flag}` needs a value; write one that starts with `--` as `--{flag}=--…`")),
        };
        match (arguments.get_mut(name), value) {
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (Some(_), _) if !property.is_null() => return Err(format!("`--{flag}` is given twice")),
            (_, value) => drop(arguments.insert(name.clone(), value)),
        }
    }
    Ok(arguments.into())
}

/// Text is read as JSON where that gives a type which the parameter takes, and is else one item or plain text.
fn read(property: &Value, text: &str) -> Value {
    let kinds = types(property);
    let fits = |value: &Value| match value {
        Value::String(_) => false,
        // The items of a list of anything.
        _ if *property == Value::Object(Args::new()) => true,
        Value::Null => kinds.contains(&"null"),
        Value::Bool(_) => kinds.contains(&"boolean"),
        Value::Number(_) => kinds.contains(&"number") || kinds.contains(&"integer"),
        Value::Array(_) => kinds.contains(&"array"),
        Value::Object(_) => kinds.contains(&"object"),
    };
    match serde_json::from_str(text).ok().filter(fits) {
        Some(value) => value,
        None if kinds.contains(&"array") && !kinds.contains(&"string") => vec![read(&property["items"], text)].into(),
        None => text.into(),
    }
}

pub(super) fn print_help(invocation: &str, tool: &ToolDefinition) {
    let schema = tool.input_schema();
    let is_required = |name: &str| is_required(schema, name);
    let mut usage = format!("{invocation} {}", tool.name());
    let start = usage.clone();
    let mut rows = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let flag = format!("--{name} {}", placeholder(property));
        usage += &if is_required(name) { format!(" {flag}") } else { format!(" [{flag}]") };
        rows.push([flag, explain(property, is_required(name))]);
    }
    screen::out(format!("{}\n\n", tool.description().trim()));
    screen::line(Stream::Out, &[Tone::Strong.name("Usage: "), Tone::Plain.name(&usage)]);
    if !rows.is_empty() {
        screen::out(format!("       {start} JSON\n\n"));
        screen::table(&rows);
    }
    if let Some(reason) = tool.locked() {
        screen::warn(format!("it is locked: {reason}"));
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

fn explain(property: &Value, required: bool) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut facts: Vec<String> = required.then(|| "required".to_owned()).into_iter().collect();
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
