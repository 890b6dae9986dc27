//! The parts of a contribution. Each is an object with a `kind`.

use std::any::TypeId;
use std::sync::Arc;

use helve::__private::{Contributed, HookSpec, Payload, Routine, Transform, unbox};
use helve::catalog::Item;
use helve::{Label, Namespace, Result};
use serde_json::{Value, json};

use super::code::Code;
use super::context::Actor;
use super::events::{CrossingEvent, for_each_event};
use super::fields::{field, field_or_default};
use super::items::{Crossing, for_each_item};
use super::tools::WireLabel;
use super::transforms;

pub(crate) fn cannot_cross(what: &str) -> helve::Error {
    format!("{what} can't cross between processes; link this extension into the agent's program instead").into()
}

pub(crate) fn write(part: &Contributed) -> Result<Value> {
    let (kind, mut data) = match part {
        Contributed::Item(item) => 'item: {
            for_each_item!(T => {
                if let Some(item) = item.downcast_ref::<T>() {
                    break 'item (T::PART, item.data());
                }
            });
            return Err(cannot_cross("a provider or an account"));
        }
        Contributed::Hook(hook) => {
            ("hook", json!({ "event": event_name(hook.event), "tools": hook.tools, "guard": hook.is_guard }))
        }
        Contributed::Transform(transform) => ("transform", json!({ "catalog": catalog_name(transform.item)? })),
        Contributed::Prompt(_) => ("prompt", json!({})),
        Contributed::Fault(text) => ("fault", json!({ "text": text })),
        Contributed::Help(text) => ("help", json!({ "text": text })),
        Contributed::ReadOnly(tools) => ("read_only_tools", json!({ "tools": tools })),
        Contributed::SelfAsking(tools) => ("self_asking_tools", json!({ "tools": tools })),
        Contributed::TrustHints(server) => ("trust_hints", json!({ "server": server })),
        Contributed::Label(tools, label) => ("label", json!({ "tools": tools, "label": WireLabel::from(label) })),
        Contributed::FileTool(tool) => ("file_tool", json!({ "name": tool })),
        Contributed::ReadOnlyFolder(path) => ("read_only_folder", json!({ "path": path.to_string_lossy() })),
        Contributed::ToolOnlyFolder(path, instead) => {
            ("tool_only_folder", json!({ "path": path.to_string_lossy(), "instead": instead }))
        }
        Contributed::Namespace(namespace) => ("namespace", json!({ "name": namespace.name() })),
        Contributed::Api(name, _) => return Err(cannot_cross(&format!("the `api` named `{name}`"))),
    };
    data["kind"] = kind.into();
    Ok(data)
}

fn event_name(event: TypeId) -> &'static str {
    for_each_event!(E => {
        if event == TypeId::of::<E>() {
            return E::NAME;
        }
    });
    unreachable!("events are sealed, and all are listed")
}

pub(crate) fn catalog_name(item: TypeId) -> Result<&'static str> {
    for_each_item!(T => {
        if item == TypeId::of::<T>() {
            return Ok(T::KIND);
        }
    });
    Err(cannot_cross("the catalog of providers or of accounts"))
}

pub(crate) fn read(part: &Value, code: &Code) -> Result<Contributed> {
    let name = ["name", "event", "id"].iter().find_map(|key| part[key].as_str()).unwrap_or_default();
    let kind = part["kind"].as_str().unwrap_or_default();
    read_of_kind(kind, part, &code.for_part(part)).map_err(|error| format!("its {kind} `{name}`: {error}").into())
}

fn read_of_kind(kind: &str, part: &Value, code: &Code) -> Result<Contributed> {
    for_each_item!(T => {
        if kind == T::PART {
            let item = T::read(part, code)?;
            return Ok(item.check().map_or_else(|fault| Contributed::Fault(fault.to_string()), |()| Contributed::Item(Arc::new(item))));
        }
    });
    let code = code.clone();
    Ok(match kind {
        "hook" => Contributed::Hook(hook(part, code)?),
        "transform" => Contributed::Transform(transform(&field::<String>(part, "catalog")?, code)?),
        "prompt" if let Some(text) = field::<Option<String>>(part, "text")? => {
            Contributed::Prompt(Arc::new(move || Some(text.clone())))
        }
        "prompt" => Contributed::Prompt(Arc::new(move || {
            field(&code.run_blocking("helve/prompt", json!({}), Actor::default()).ok()?, "text").ok()
        })),
        "fault" => Contributed::Fault(field(part, "text")?),
        "help" => Contributed::Help(field(part, "text")?),
        "read_only_tools" => Contributed::ReadOnly(field(part, "tools")?),
        "self_asking_tools" => Contributed::SelfAsking(field(part, "tools")?),
        "trust_hints" => Contributed::TrustHints(field(part, "server")?),
        "label" => Contributed::Label(field(part, "tools")?, Label::from(field::<WireLabel>(part, "label")?)),
        "file_tool" => Contributed::FileTool(field(part, "name")?),
        "read_only_folder" => Contributed::ReadOnlyFolder(field(part, "path")?),
        "tool_only_folder" => Contributed::ToolOnlyFolder(field(part, "path")?, field(part, "instead")?),
        "namespace" => Contributed::Namespace(Namespace::new(field::<String>(part, "name")?, move |values| {
            let rows = code.run_blocking("helve/rows", json!({ "values": values }), Actor::default());
            rows.and_then(|answer| field(&answer, "rows")).unwrap_or_default()
        })),
        // It may have been meant as a safeguard, so it isn't passed over.
        _ => return Err("version 1 has no such kind of part".into()),
    })
}

fn hook(part: &Value, code: Code) -> Result<HookSpec> {
    for_each_event!(E => {
        if part["event"] == E::NAME {
            let (tools, is_guard) = (field(part, "tools")?, field_or_default(part, "guard")?);
            return Ok(HookSpec { event: TypeId::of::<E>(), tools, is_guard, routine: hook_routine::<E>(code) });
        }
    });
    Err("there is no such event".into())
}

fn hook_routine<E: CrossingEvent>(code: Code) -> Routine {
    let run = move |input: Payload| -> helve::BoxFuture<'static, Result<Payload>> {
        let mut event: E = unbox(input);
        let edits = code.run("helve/hook", json!({ "event": E::NAME, "data": event.data() }), event.served());
        Box::pin(async move {
            event.apply(&edits.await?)?;
            Ok(Box::new(event) as Payload)
        })
    };
    Routine { blocking: false, run: Arc::new(run) }
}

fn transform(catalog: &str, code: Code) -> Result<Transform> {
    for_each_item!(T => {
        if catalog == T::KIND {
            return Ok(transforms::standing_for::<T>(code));
        }
    });
    Err(format!("there is no catalog `{catalog}` that can cross").into())
}
