//! A transform crosses as a catalog's data one way, and the edits that it made to that the other way.

use std::sync::Arc;

use helve::__private::{Occasion, Transform};
use helve::catalog::{Catalog, Entry, Origin};
use helve::{Editor, Result};
use serde_json::{Value, json};

use super::code::Code;
use super::context::Actor;
use super::fields::{changed, field, field_or_default};
use super::items::Crossing;

/// The agent's side.
pub(crate) fn standing_for<T: Crossing>(code: Code) -> Transform {
    Transform::new(move |editor: &mut Editor<T>| {
        let occasion = editor.__occasion().clone();
        let mut params = write_catalog(editor.__catalog());
        (params["is_run"], params["profile"]) = (occasion.is_run.into(), occasion.profile.into());
        apply(&code.run_blocking("helve/transform", params, Actor::default())?, editor, &code)
    })
}

fn apply<T: Crossing>(edits: &Value, editor: &mut Editor<T>, code: &Code) -> Result<()> {
    for id in field_or_default::<Vec<String>>(edits, "remove")? {
        editor.remove(&id);
    }
    for (id, patch) in field_or_default::<serde_json::Map<String, Value>>(edits, "update")? {
        if let Some(item) = editor.get(&id).cloned() {
            let edited = item.patched(&patch, &code.for_part(&patch))?;
            editor.update(&id, |_| edited);
        }
    }
    for item in field_or_default::<Vec<Value>>(edits, "add")? {
        editor.add(T::read(&item, code)?);
    }
    if let Some(default) = field(edits, "default")? {
        *editor.__catalog().__default_id() = Some(default);
    }
    Ok(())
}

/// The extension's side. `keep` is given each item whose functions the agent may come to call, and gives its id.
pub(crate) fn run<T: Crossing>(
    transform: &Transform,
    params: &Value,
    author: Origin,
    mut keep: impl FnMut(&Arc<T>) -> String,
) -> Result<Value> {
    let before = read_catalog::<T>(params)?;
    let occasion = Occasion { is_run: params["is_run"] == true, profile: field(params, "profile")? };
    let mut editor = Editor::__new(before.clone(), author, occasion);
    (transform.run)(&mut editor)?;
    let mut after = editor.__finish()?;
    let removed: Vec<&str> = before.list().map(T::id).filter(|id| after.get(id).is_none()).collect();
    let (mut updated, mut added) = (serde_json::Map::new(), Vec::new());
    for item in after.entries().map(|entry| entry.item()) {
        let edit = match before.entry(item.id()).map(|entry| entry.item()) {
            Some(old) if Arc::ptr_eq(old, item) => continue,
            Some(old) if item.is_edit_of(old) => updated.entry(item.id()).or_insert(changed(&old.data(), item.data())),
            _ => added.push_mut(item.data()),
        };
        edit["id"] = keep(item).into();
    }
    Ok(json!({ "remove": removed, "update": updated, "add": added, "default": after.__default_id() }))
}

pub(crate) fn write_catalog<T: Crossing>(catalog: &Catalog<T>) -> Value {
    let entry = |entry: &Entry<T>| json!({ "origin": entry.origin().to_string(), "item": entry.item().public_data() });
    json!({ "items": catalog.entries().map(entry).collect::<Vec<_>>(), "default": catalog.default_item().map(T::id) })
}

pub(crate) fn read_catalog<T: Crossing>(data: &Value) -> Result<Catalog<T>> {
    let mut catalog = Catalog::default();
    for entry in data["items"].as_array().into_iter().flatten() {
        let origin = origin(entry["origin"].as_str().unwrap_or_default());
        catalog.__stack(Arc::new(T::read(&entry["item"], &Code::absent())?), origin);
    }
    *catalog.__default_id() = field(data, "default")?;
    Ok(catalog)
}

fn origin(text: &str) -> Origin {
    match text.split_once(':') {
        Some(("extension", name)) => Origin::Extension(name.into()),
        Some(("mcp", name)) => Origin::McpServer(name.into()),
        Some(("plugin", name)) => Origin::Plugin(name.into()),
        _ if text == "built-in" => Origin::BuiltIn,
        _ if text == "host" => Origin::Host,
        _ => Origin::Settings,
    }
}
