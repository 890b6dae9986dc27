//! A tool's parameters as command-line flags.

use helve::__private::types;
use helve::{Args, ToolDefinition};
use serde_json::Value;

use super::stdin;
use crate::pipeline::Arguments;
use crate::{Error, ErrorKind, Limits};

/// `--name`, `--name VALUE` or `--name=VALUE`.
#[derive(Clone, PartialEq)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    #[error("`--{0}` needs a value; write one that starts with `--` as `--{0}=--…`")]
    NoValue(String),
    #[error("`--{0}` is given twice")]
    Twice(String),
    #[error("give the arguments as one JSON object in quotes, or as `--PARAM VALUE`")]
    StrayWord,
    #[error("`--{0}` is not an option with such a value, and parameters are either all JSON or all flags")]
    BesideJson(String),
}

impl From<FlagError> for Error {
    fn from(error: FlagError) -> Self {
        ErrorKind::Usage.caused_by(error)
    }
}

/// The words after a tool's name, sorted by whose they are.
#[derive(PartialEq)]
pub struct ToolWords<O> {
    /// The command line's own options.
    pub options: O,
    pub flags: Vec<Flag>,
    pub json: Option<String>,
    pub help: bool,
}

impl<O> ToolWords<O> {
    /// A flag is the tool's if its schema names it. Any other is offered to `take_option`, which says if it took it.
    pub fn sort(
        words: &[String],
        tool: Option<&ToolDefinition>,
        options: O,
        take_option: impl Fn(&mut O, &Flag) -> bool,
    ) -> Result<Self, FlagError> {
        let is_tools = |name: &str| find(schema_of(tool), name).is_some();
        let Words { flags, mut rest } = split(words, |name| matches!(name, "yes" | "help") && !is_tools(name));
        let help = rest.iter().any(|word| word == "-h");
        rest.retain(|word| word != "-h");
        let mut given = Self { options, flags: Vec::new(), json: rest.pop(), help };
        for flag in flags {
            // Beside JSON there are no parameters among the flags.
            if given.json.is_none() && is_tools(&flag.name) {
                given.flags.push(flag);
            } else if flag.name == "help" && flag.value.is_none() {
                given.help = true;
            } else if !take_option(&mut given.options, &flag) {
                given.flags.push(flag);
            }
        }
        if !rest.is_empty() {
            return Err(FlagError::StrayWord);
        }
        match given.flags.first() {
            Some(flag) if given.json.is_some() => Err(FlagError::BesideJson(flag.name.clone())),
            _ => Ok(given),
        }
    }

    /// The JSON, or for `-` what stdin holds, or else the flags.
    pub async fn arguments(self, tool: Option<&ToolDefinition>, limits: &Limits) -> Result<Arguments<'static>, Error> {
        Ok(match self.json {
            Some(dash) if dash == "-" => stdin::read_all(limits.argument_bytes, "argument_bytes").await?.into(),
            Some(json) => json.into(),
            None => to_arguments(schema_of(tool), &self.flags)?.into(),
        })
    }
}

fn schema_of(tool: Option<&ToolDefinition>) -> &Value {
    tool.map_or(&Value::Null, ToolDefinition::input_schema)
}

#[derive(Default)]
pub struct Words {
    pub flags: Vec<Flag>,
    pub rest: Vec<String>,
}

/// Splits words into flags and the rest. A word that starts with `--` is never a value.
pub fn split(words: &[String], is_switch: impl Fn(&str) -> bool) -> Words {
    let mut split = Words::default();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--") else {
            split.rest.push(word.clone());
            continue;
        };
        if let Some((name, value)) = flag.split_once('=') {
            split.flags.push(Flag { name: name.to_owned(), value: Some(value.to_owned()) });
        } else if !flag.is_empty() {
            let value = words.next_if(|next| !is_switch(flag) && !next.starts_with("--")).cloned();
            split.flags.push(Flag { name: flag.to_owned(), value });
        }
    }
    split
}

/// The parameter that a flag names, with `-` standing for `_` if need be.
fn find<'a>(schema: &'a Value, flag: &str) -> Option<(&'a String, &'a Value)> {
    let properties = schema["properties"].as_object()?;
    properties.get_key_value(flag).or_else(|| properties.get_key_value(&flag.replace('-', "_")))
}

/// Makes arguments of flags. Unknown names and unfit values stay in, for the pipeline to explain.
pub fn to_arguments(schema: &Value, flags: &[Flag]) -> Result<Value, FlagError> {
    let mut arguments = Args::new();
    for Flag { name: flag, value } in flags {
        let (name, property) = find(schema, flag).unwrap_or((flag, &Value::Null));
        let kinds = types(property);
        let value = match value {
            Some(text) => read(property, text),
            None if kinds.contains(&"boolean") || property.is_null() => true.into(),
            None => return Err(FlagError::NoValue(flag.clone())),
        };
        match (arguments.get_mut(name), value) {
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (Some(_), _) if !property.is_null() => return Err(FlagError::Twice(flag.clone())),
            (_, value) => {
                arguments.insert(name.clone(), value);
            }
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
