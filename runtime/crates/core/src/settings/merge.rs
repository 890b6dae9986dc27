//! Brings a file's text to new values with the fewest changes, so that its comments and layout stay.

use jsonc_parser::cst::{CstArray, CstContainerNode, CstInputValue, CstLeafNode, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::ids::random_id;

/// Stands for a comma that is to go. JSON has no place for it outside an escape.
const NO_COMMA: char = '\0';

/// The changes to one file.
#[derive(Default)]
pub(super) struct Merge {
    /// Removed last, as the parser's own removal would take their comments along.
    unwanted: Vec<CstNode>,
}

impl Merge {
    /// Sets the key at the end of a path, or with `None` removes it.
    pub(super) fn key(&mut self, object: &CstObject, keys: &[String], value: Option<&Value>) {
        match (keys, value) {
            ([], _) => {}
            ([key], Some(value)) => self.property(object, key, value),
            ([key], None) => self.unwanted.extend(object.get(key).map(CstNode::from)),
            ([key, rest @ ..], Some(_)) => self.key(&object.object_value_or_set(key), rest, value),
            ([key, rest @ ..], None) => {
                if let Some(inner) = object.object_value(key) {
                    self.key(&inner, rest, None);
                }
            }
        }
    }

    fn property(&mut self, object: &CstObject, key: &str, value: &Value) {
        let Some(entry) = object.get(key) else {
            object.append(key, input(value));
            return;
        };
        if !entry.value().is_some_and(|old| self.in_place(&old, value)) {
            entry.set_value(input(value));
        }
    }

    /// Whether the node could be brought to the value without replacing it.
    pub(super) fn in_place(&mut self, node: &CstNode, value: &Value) -> bool {
        match (node.as_object(), node.as_array(), value) {
            (Some(object), _, Value::Object(fields)) => {
                let is_gone = |name: Option<String>| name.is_none_or(|name| !fields.contains_key(&name));
                let gone = object.properties().into_iter().filter(|entry| is_gone(entry.decoded_name()));
                self.unwanted.extend(gone.map(CstNode::from));
                for (key, value) in fields {
                    self.property(&object, key, value);
                }
                true
            }
            (_, Some(array), Value::Array(items)) => {
                self.items(&array, items);
                true
            }
            _ => node.to_serde_value().is_some_and(|old| is_same(&old, value)),
        }
    }

    /// An item is known again by its value, or by its `id`.
    fn items(&mut self, array: &CstArray, items: &[Value]) {
        let nodes = array.elements();
        let old: Vec<Value> = nodes.iter().map(|node| node.to_serde_value().unwrap_or_default()).collect();
        let (mut next, mut inserted) = (0, 0);
        for item in items {
            let is_it = |old: &Value| is_same(old, item) || (item["id"].is_string() && old["id"] == item["id"]);
            if let Some(passed) = old[next..].iter().position(is_it) {
                self.unwanted.extend_from_slice(&nodes[next..next + passed]);
                self.in_place(&nodes[next + passed], item);
                next += passed + 1;
            } else {
                array.insert(next + inserted, input(item));
                inserted += 1;
            }
        }
        self.unwanted.extend_from_slice(&nodes[next..]);
    }

    /// The file's new text.
    pub(super) fn finish(self, root: &CstRootNode) -> String {
        let (commented, plain): (Vec<CstNode>, Vec<CstNode>) = self.unwanted.into_iter().partition(has_comments);
        for node in plain {
            node.remove();
        }
        let mut stand_ins: Vec<(String, String)> = Vec::new();
        for node in commented {
            let comma = node.trailing_comma().or_else(|| node.previous_siblings().find(CstNode::is_comma)?.as_token());
            if let Some(comma) = comma {
                comma.set_value(NO_COMMA);
            }
            let line_end = format!("\n{}", node.indent_text().unwrap_or_default());
            let kept = comments_in(&node).into_iter().map(|comment| comment + &line_end).collect();
            stand_ins.push((replace_by_stand_in(node), kept));
        }
        let text = root.to_string().replace(NO_COMMA, "");
        stand_ins.iter().fold(text, |text, (stand_in, kept)| text.replacen(stand_in, kept, 1))
    }
}

/// Gives the text that is now in the node's place, and nowhere else.
fn replace_by_stand_in(node: CstNode) -> String {
    let name = random_id(16);
    let value = CstInputValue::String(name.clone());
    let replaced = match node {
        CstNode::Container(CstContainerNode::ObjectProp(it)) => it.replace_with(&name, value),
        CstNode::Container(CstContainerNode::Object(it)) => it.replace_with(value),
        CstNode::Container(CstContainerNode::Array(it)) => it.replace_with(value),
        CstNode::Leaf(CstLeafNode::StringLit(it)) => it.replace_with(value),
        CstNode::Leaf(CstLeafNode::NumberLit(it)) => it.replace_with(value),
        CstNode::Leaf(CstLeafNode::BooleanLit(it)) => it.replace_with(value),
        CstNode::Leaf(CstLeafNode::NullKeyword(it)) => it.replace_with(value),
        _ => None,
    };
    replaced.map_or(name, |node| node.to_string())
}

fn has_comments(node: &CstNode) -> bool {
    let is_on_line = |sibling: &CstNode| !sibling.is_newline();
    let mut beside = node.previous_siblings().take_while(is_on_line).chain(node.next_siblings().take_while(is_on_line));
    beside.any(|sibling| sibling.is_comment()) || !comments_in(node).is_empty()
}

fn comments_in(node: &CstNode) -> Vec<String> {
    if node.is_comment() { vec![node.to_string()] } else { node.children().iter().flat_map(comments_in).collect() }
}

/// A browser writes `1.0` as `1`, which is no edit.
fn is_same(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Number(old), Value::Number(new)) if old.is_f64() || new.is_f64() => old.as_f64() == new.as_f64(),
        _ => old == new,
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
