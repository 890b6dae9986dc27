//! Deferred tools: they are among a run's tools, but not in its requests, whose prefix so stays small and fixed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use helve::ToolDefinition;
use helve::catalog::{Catalog, Origin};
use helve::model::ToolCall;
use helve_core::agent::{FIND_TOOL, USE_TOOL};
use serde::Deserialize;
use serde_json::value::RawValue;

/// The sources that the system prompt names.
const MOST_SOURCES: usize = 20;

/// If either built-in tool has been removed or has yielded its name, deferred tools are sent like any other.
pub(super) fn can_be_reached(tools: &Catalog<ToolDefinition>) -> bool {
    [FIND_TOOL, USE_TOOL].iter().all(|name| tools.entry(name).is_some_and(|entry| *entry.origin() == Origin::BuiltIn))
}

/// The tools that a model's requests have.
pub(super) fn sent(tools: &Catalog<ToolDefinition>) -> impl Iterator<Item = &helve::catalog::Entry<ToolDefinition>> {
    let defers = can_be_reached(tools);
    tools.entries().filter(move |entry| entry.item().locked().is_none() && !(defers && entry.item().is_deferred()))
}

/// Tells the model what there is to look for.
pub(super) fn section(tools: &Catalog<ToolDefinition>) -> Option<String> {
    let mut sources: BTreeMap<String, usize> = BTreeMap::new();
    for entry in tools.entries().filter(|entry| entry.item().is_deferred() && entry.item().locked().is_none()) {
        *sources.entry(entry.item().group().map_or_else(|| entry.origin().to_string(), String::from)).or_default() += 1;
    }
    let named: Vec<String> =
        sources.iter().take(MOST_SOURCES).map(|(source, count)| format!("{source} ({count})")).collect();
    let more = if sources.len() > MOST_SOURCES { ", and more" } else { "" };
    can_be_reached(tools).then(|| {
        format!("You have more tools than you are shown. Search them with `{FIND_TOOL}`: {}{more}.", named.join(", "))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped<'a> {
    name: String,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

/// The call that a `use_tool` stands for, so that hooks, grants and people see the real name. Any other is as it is.
pub(super) fn unwrapped<'a>(call: &'a ToolCall, tools: &Catalog<ToolDefinition>) -> Cow<'a, ToolCall> {
    if call.name() != USE_TOOL || !can_be_reached(tools) {
        return Cow::Borrowed(call);
    }
    let Ok(Wrapped { name, args }) = serde_json::from_str(call.arguments()) else { return Cow::Borrowed(call) };
    let args = args.map_or("{}", RawValue::get);
    // A model that can't write an open object writes its JSON as text.
    let args = serde_json::from_str::<String>(args).unwrap_or_else(|_| args.to_owned());
    Cow::Owned(ToolCall::new(call.id(), name, args))
}
