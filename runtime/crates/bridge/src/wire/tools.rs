//! A tool, with all its attributes.

use std::collections::BTreeMap;
use std::time::Duration;

use helve::__private::Access;
use helve::{Approval, Args, Call, Decision, Label, Need, Result, ToolDefinition};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::code::Code;
use super::context::Actor;
use super::fields::{field, field_or_default, plain_fields, with};
use super::output;

plain_fields!(ToolDefinition as plain_data, plain_patched {
    "description": String = description / with_description,
    "title": String = title / with_title,
    "read_only": bool = is_read_only / with_read_only,
    "destructive": bool = is_destructive / with_destructive,
    "destructive_hint": bool = destructive_hint / with_destructive_hint,
    "idempotent_hint": bool = idempotent_hint / with_idempotent_hint,
    "open_world_hint": bool = open_world_hint / with_open_world_hint,
    "deferred": bool = is_deferred / with_deferred,
    "exclusive": bool = is_exclusive / with_exclusive,
    "scopes": Vec<String> = scopes / with_scopes,
    "self_asking": bool = is_self_asking / with_self_asking,
    "offered": bool = is_offered / with_offered,
    "snippet": String = snippet / with_snippet,
    "guidelines": Vec<String> = guidelines / with_guidelines,
    "group": String = group / with_group,
    "locked": String = locked / with_locked,
    "outputSchema": Value = __any_output_schema / with_output_schema,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WireNeed {
    Secret(String),
    Program(String),
    Feature(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WireAccess {
    Read,
    Write,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WireLabel {
    line: String,
    folded: Option<(String, String)>,
    language: Option<String>,
}

impl From<&Label> for WireLabel {
    fn from(label: &Label) -> Self {
        Self { line: label.line().into(), folded: label.__phrases().cloned(), language: Some(label.language().into()) }
    }
}

impl From<WireLabel> for Label {
    fn from(WireLabel { line, folded, language }: WireLabel) -> Self {
        let label = Self::new(line).with_language(language.as_deref().unwrap_or("en"));
        if let Some((one, several)) = folded { label.with_folded(one, several) } else { label }
    }
}

fn millis(time: Option<Duration>) -> Option<u64> {
    time.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX))
}

pub(crate) fn data(tool: &ToolDefinition) -> Value {
    let need = |need: &Need| match need.clone() {
        Need::Secret(key) => Some(WireNeed::Secret(key)),
        Need::Program(name) => Some(WireNeed::Program(name)),
        Need::Feature(name) => Some(WireNeed::Feature(name)),
        _ => None,
    };
    let path = |(name, access)| (name, if access == Access::Read { WireAccess::Read } else { WireAccess::Write });
    let mut data = plain_data(tool);
    data["name"] = tool.name().into();
    data["inputSchema"] = tool.input_schema().clone();
    data["enforced_schema"] = Some(tool.__enforced_schema()).filter(|it| it != tool.input_schema()).into();
    data["paths"] = json!(tool.__paths().map(path).collect::<BTreeMap<_, _>>());
    data["concurrent"] = tool.__fixed_concurrency().map_or("depends".into(), Value::from);
    data["timeout_ms"] = millis(tool.timeout()).into();
    data["labels"] = json!(tool.__labels().iter().map(WireLabel::from).collect::<Vec<_>>());
    data["needs"] = json!(tool.needs().iter().filter_map(need).collect::<Vec<_>>());
    data["approval"] = tool.approval().map_or(false.into(), |approval| {
        json!({
            "preview": approval.preview(),
            "expires_ms": millis(approval.expires()),
            "owner_only": approval.is_owner_only(),
            "judges": approval.__judges(),
            "edits": approval.__is_copy(),
        })
    });
    data
}

/// `method` is what a call of it is sent as.
pub(crate) fn blank(data: &Value, code: &Code, method: &'static str) -> Result<ToolDefinition> {
    let (name, code) = (field::<String>(data, "name")?, code.clone());
    let schema = field::<Option<Args>>(data, "inputSchema")?.map_or(json!({ "type": "object" }), Value::Object);
    let tool = ToolDefinition::raw(name.clone(), "", schema, move |args, call| {
        let mut params = json!({ "name": name });
        params["arguments"] = args.into();
        let answer = code.run(method, params, Actor::of_call(&call));
        async move { output::read(&answer.await?) }
    });
    let path = |(name, access)| (name, if matches!(access, WireAccess::Read) { Access::Read } else { Access::Write });
    let paths = field_or_default::<BTreeMap<String, WireAccess>>(data, "paths")?.into_iter().map(path).collect();
    Ok(tool.__standing_for(field(data, "enforced_schema")?, paths))
}

pub(crate) fn patched(tool: ToolDefinition, patch: &Value, code: &Code) -> Result<ToolDefinition> {
    let need = |need: WireNeed| match need {
        WireNeed::Secret(key) => Need::Secret(key),
        WireNeed::Program(name) => Need::Program(name),
        WireNeed::Feature(name) => Need::Feature(name),
    };
    let mut tool = plain_patched(tool, patch)?;
    tool = with(tool, patch, "timeout_ms", |tool, time| tool.with_timeout(Duration::from_millis(time)))?;
    tool = with(tool, patch, "needs", |tool, needs: Vec<WireNeed>| tool.with_needs(needs.into_iter().map(need)))?;
    for label in field_or_default::<Vec<WireLabel>>(patch, "labels")? {
        tool = tool.with_label(label.into());
    }
    tool = if patch["concurrent"] == "depends" {
        let code = code.clone();
        let judge = move |args: &Args| code.run_blocking("helve/judge", asking("concurrent", args), Actor::default());
        tool.with_concurrent_if(move |args| judge(args).is_ok_and(|answer| answer["value"] == true))
    } else {
        with(tool, patch, "concurrent", ToolDefinition::with_concurrent)?
    };
    Ok(match &patch["approval"] {
        Value::Null => tool,
        Value::Bool(false) => tool.without_approval(),
        wanted => {
            let start = tool.approval().filter(|_| wanted["edits"] == true).cloned().unwrap_or_default();
            tool.with_approval(approval(if code.is_absent() { Approval::__copy() } else { start }, wanted, code)?)
        }
    })
}

fn asking(judge: &str, args: &Args) -> Value {
    json!({ "judge": judge, "arguments": args })
}

fn approval(mut approval: Approval, data: &Value, code: &Code) -> Result<Approval> {
    approval = with(approval, data, "preview", |it, preview: String| it.with_preview(preview))?;
    approval = with(approval, data, "expires_ms", |it, time| it.with_expires(Duration::from_millis(time)))?;
    approval = with(approval, data, "owner_only", Approval::with_owner_only)?;
    for judge in field_or_default::<Vec<String>>(data, "judges")? {
        let (code, name) = (code.clone(), judge.clone());
        let ask =
            move |args: &Args, call: &Call| code.run_blocking("helve/judge", asking(&name, args), Actor::of_call(call));
        approval = match judge.as_str() {
            "filter" => approval.__with_filter(move |args, call| read_decision(&ask(args, call)?["value"])),
            "preview" => approval.__with_preview(move |args, call| field(&ask(args, call)?, "value")),
            "covers" => approval.with_covers(move |args, call| field(&ask(args, call)?, "value")),
            "diff" => approval.with_diff(move |args, call| field(&ask(args, call)?, "value")),
            other => {
                return Err(format!("`judges`: `{other}` is none of `filter`, `preview`, `covers` and `diff`").into());
            }
        };
    }
    Ok(approval)
}

pub(crate) fn write_decision(decision: Decision) -> Value {
    match decision {
        Decision::Run => "run".into(),
        Decision::Block(reason) => json!({ "block": reason }),
        _ => "ask".into(),
    }
}

fn read_decision(value: &Value) -> Result<Decision> {
    match value.as_str() {
        Some("run") => Ok(Decision::Run),
        Some("ask") => Ok(Decision::Ask),
        _ => field(value, "block").map(Decision::Block),
    }
}
