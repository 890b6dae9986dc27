//! What the fuzz targets share. They use only the public API; docs/developing.md says how to run them.

mod edits;

use std::sync::LazyLock;

use helve::{Contribution, ToolDefinition};
use helve_runtime::{Agent, AgentBuilder, Host, Purpose};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

pub use edits::edit;

const NAMES: [&str; 8] = ["a", "b", "type", "kind", "$ref", "x/~y", "é %", ""];
const TEXTS: [&str; 12] = ["", "3", "5.0", "true", "null", "[4]", r#"{"a":"1"}"#, "deep", "Deep", "a", "1e400", "İ"];
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
];
const REFERENCES: [&str; 6] = ["#", "#/$defs/a", "#/$defs/b", "#/definitions/a", "#/properties/a", "#/$defs/x~1~0y"];

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.block_on(work)
}

/// An agent of these parts alone.
pub fn builder(parts: Contribution) -> AgentBuilder {
    Host::builder().no_extensions().contribute(parts).build().unwrap().agent().purpose(Purpose::Single)
}

pub async fn agent_with(tool: ToolDefinition) -> Agent {
    builder(Contribution::new().tool(tool)).open().await.unwrap()
}

/// A tool that gives back the arguments that reach it.
pub fn echo(schema: Value) -> ToolDefinition {
    ToolDefinition::raw("echo", "Echoes.", schema, |args, _| async { Ok(args) }).with_read_only(true)
}

fn several<T, All: FromIterator<T>>(
    data: &mut Unstructured,
    mut one: impl FnMut(&mut Unstructured) -> Result<T>,
) -> Result<All> {
    (0..data.int_in_range(0..=4)?).map(|_| one(data)).collect()
}

/// JSON of the few words that [`schema`] uses, so that values often fit schemas or nearly do.
pub fn value(data: &mut Unstructured, depth: u8) -> Result<Value> {
    Ok(match data.int_in_range(0..=if depth == 0 { 5 } else { 7 })? {
        0 => Value::Null,
        1 => data.arbitrary::<bool>()?.into(),
        2 => data.arbitrary::<i8>()?.into(),
        3 => data.choose(&[json!(2.5), json!(5.0), json!(u64::MAX), json!(i64::MIN), json!(1e30)])?.clone(),
        4 => (*data.choose(&TEXTS)?).into(),
        5 => data.arbitrary::<&str>()?.into(),
        6 => several(data, |data| value(data, depth - 1))?,
        _ => object(data, depth - 1)?,
    })
}

pub fn object(data: &mut Unstructured, depth: u8) -> Result<Value> {
    several(data, |data| Ok((*data.choose(&NAMES)?, value(data, depth)?)))
}

/// A schema of any keywords, which need not make sense together or be well formed.
pub fn schema(data: &mut Unstructured, depth: u8) -> Result<Value> {
    if data.ratio(1, 16)? {
        return Ok(data.arbitrary::<bool>()?.into());
    }
    several(data, |data| keyword(data, depth))
}

fn keyword(data: &mut Unstructured, depth: u8) -> Result<(&'static str, Value)> {
    let inner = |data: &mut Unstructured| schema(data, depth - 1);
    Ok(match data.int_in_range(0..=if depth == 0 { 8 } else { 12 })? {
        0 => ("type", (*data.choose(&TYPES)?).into()),
        1 => ("type", several(data, |data| data.choose(&TYPES).copied())?),
        2 => ("enum", several(data, |data| value(data, 1))?),
        3 => (*data.choose(&["const", "default", "description", "nullable", "required", "type"])?, value(data, 1)?),
        4 => (*data.choose(&BOUNDS)?, (*data.choose(&[0, 1, 2, 100_000])?).into()),
        5 => ("required", several(data, |data| data.choose(&NAMES).copied())?),
        6 => ("$ref", (*data.choose(&REFERENCES)?).into()),
        7 => ("pattern", (*data.choose(&["^a*$", r"\d", "^(", "^[é-ü]+$"])?).into()),
        8 => ("format", (*data.choose(&["date-time", "uint8", "uri"])?).into()),
        9 | 10 => (
            *data.choose(&["properties", "properties", "$defs", "definitions", "patternProperties"])?,
            several(data, |data| Ok((*data.choose(&NAMES)?, inner(data)?)))?,
        ),
        11 => (*data.choose(&["anyOf", "oneOf", "allOf", "prefixItems", "items"])?, several(data, inner)?),
        _ => (*data.choose(&["items", "additionalProperties", "not", "if", "then", "propertyNames"])?, inner(data)?),
    })
}

/// A schema that a tool could have.
pub fn root_schema(data: &mut Unstructured) -> Result<Value> {
    let mut root: Value = several(data, |data| keyword(data, 4))?;
    root["type"] = "object".into();
    root["properties"] = several(data, |data| Ok((*data.choose(&NAMES)?, schema(data, 3)?)))?;
    Ok(root)
}
