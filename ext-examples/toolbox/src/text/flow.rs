//! The glue of workflows: templates, defaults and conditions.

use helve::PortType::{Any, Boolean, Json, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use serde_json::Value;

use crate::ports::{array, excerpt, plain, text_or};
use crate::room::{Room, fitted};

type Step = fn(Inputs) -> Result<Value>;

const FLOW: Engine<Step> = Engine::new("flow", |step, inputs| fitted(step(inputs)?));

const CONDITION: Port = Port::required("condition", Boolean, "True or false.");
const BOTH: &[Port] =
    &[Port::required("a", Boolean, "The first condition."), Port::required("b", Boolean, "The second condition.")];

#[rustfmt::skip]
pub static TABLE: &[Preset<Step>] = &[
    FLOW.preset("flow_template", "Fill a template", "Fills the placeholders of a template.", template, &[
        Port::required("template", Text, "Text with {a}, {b}, {c} or a {key} of `values`. {{ and }} stand for braces."),
        Port::optional("values", Json, "An object of values by name."),
        Port::optional("a", Any, "The value of {a}."),
        Port::optional("b", Any, "The value of {b}."),
        Port::optional("c", Any, "The value of {c}."),
    ], Text),
    FLOW.preset("flow_each", "Fill for each", "Fills a template once for each item, and joins the results.", each, &[
        Port::required("template", Text, "Text with {item} or a {key} of the item. {{ and }} stand for braces."),
        Port::required("items", Json, "An array."),
        Port::optional("separator", Text, "A line break by default."),
    ], Text),
    FLOW.preset("flow_default", "Default", "Gives a fallback in place of null, blank text, or an empty array or object.",
        |inputs| Ok(inputs.value(if is_empty(inputs.value("value")) { "fallback" } else { "value" }).clone()),
        &[Port::optional("value", Any, "The value."), Port::required("fallback", Any, "What to give instead.")], Any),
    FLOW.preset("flow_choose", "Choose", "Gives one of two values, by a condition.",
        |inputs| Ok(inputs.value(if inputs.flag("condition") { "then" } else { "otherwise" }).clone()),
        &[CONDITION, Port::required("then", Any, "The value if true."), Port::required("otherwise", Any, "The value if false.")],
        Any),
    FLOW.preset("flow_not", "Not", "Turns true into false, and false into true.",
        |inputs| Ok((!inputs.flag("condition")).into()), &[CONDITION], Boolean),
    FLOW.preset("flow_require", "Require", "Fails unless a condition holds, so that the nodes after it are skipped.",
        require, &[CONDITION, Port::required("message", Text, "The error if it is false.")], Boolean),
    FLOW.preset("flow_and", "And", "Says whether both of two conditions hold.",
        |inputs| Ok((inputs.flag("a") && inputs.flag("b")).into()), BOTH, Boolean),
    FLOW.preset("flow_or", "Or", "Says whether at least one of two conditions holds.",
        |inputs| Ok((inputs.flag("a") || inputs.flag("b")).into()), BOTH, Boolean),
];

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null(),
    }
}

fn require(inputs: Inputs) -> Result<Value> {
    if inputs.flag("condition") { Ok(true.into()) } else { Err(inputs.text("message").into()) }
}

fn template(inputs: Inputs) -> Result<Value> {
    let port =
        |name: &str| Some(inputs.value(name)).filter(|value| matches!(name, "a" | "b" | "c") && !value.is_null());
    let mut text = String::new();
    fill(inputs.text("template"), |name| port(name).or(inputs.value("values").get(name)), &mut text, &mut Room::new())?;
    Ok(text.into())
}

fn each(inputs: Inputs) -> Result<Value> {
    let mut text = String::new();
    let mut room = Room::new();
    for (index, item) in array(inputs, "items")?.iter().enumerate() {
        if index > 0 {
            room.append(&mut text, text_or(inputs, "separator", "\n"))?;
        }
        let lookup = |name: &str| item.get(name).or((name == "item").then_some(item));
        fill(inputs.text("template"), lookup, &mut text, &mut room)
            .map_err(|error| format!("item {index}: {error}"))?;
    }
    Ok(text.into())
}

/// Values are inserted as they are, and never searched for placeholders themselves.
fn fill<'a>(
    mut rest: &str,
    lookup: impl Fn(&str) -> Option<&'a Value>,
    text: &mut String,
    room: &mut Room,
) -> Result<()> {
    while let Some(at) = rest.find(['{', '}']) {
        room.append(text, &rest[..at])?;
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            room.append(text, brace)?;
            rest = after;
            continue;
        }
        let placeholder = after.split_once('}').filter(|_| brace == "{");
        let (name, after) = placeholder.ok_or_else(|| format!("the template has a lone `{brace}`; write it twice"))?;
        let value = lookup(name).ok_or_else(|| format!("there is no value for the placeholder {}", excerpt(name)))?;
        let value = plain(value);
        // An empty value counts too, or endless placeholders would cost time and no room.
        room.take(usize::from(value.is_empty()))?;
        room.append(text, &value)?;
        rest = after;
    }
    Ok(room.append(text, rest)?)
}
