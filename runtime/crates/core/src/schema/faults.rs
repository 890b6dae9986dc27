//! Mistakes in a tool's declaration that only show in its schema.

use helve::{Approval, Label, ToolDefinition};

use super::Checker;
use super::node::Node;
use super::phrase::{expectation, shown};
use super::typed::unworkable_shapes;
use crate::text;

const BOUNDS: [(&str, &str); 4] =
    [("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems"), ("minProperties", "maxProperties")];

/// What `check` fails on: a schema that doesn't compile, a default that it refuses, bounds that nothing meets, a
/// type that serde can't read or write, and a label or a preview that names no field.
pub fn faults(tool: &ToolDefinition) -> Vec<String> {
    let mut faults = tool.__faults().to_vec();
    match Checker::of(tool) {
        Ok(checker) => {
            inspect(&checker.root(), "", &mut faults);
            faults.extend(unworkable_shapes(tool, checker.root()));
            let preview = tool.approval().and_then(Approval::preview);
            for template in tool.label("en").map(Label::line).into_iter().chain(preview) {
                text::fill_template(template, |path| {
                    faults.extend(unknown_field(checker.root(), path).map(|why| format!("in `{template}`, {why}")));
                    String::new()
                });
            }
        }
        Err(reason) if faults.is_empty() => faults.push(reason.to_string()),
        Err(_) => {}
    }
    faults
}

/// What is wrong with a dotted path into the arguments, where the schema lists all the fields that there are.
fn unknown_field(root: Node<'_>, path: &str) -> Option<String> {
    let mut nodes = vec![root];
    for name in path.split('.') {
        let parts = nodes.iter().flat_map(Node::parts);
        let forms: Vec<Node<'_>> = parts
            .flat_map(|part| part.branches().iter().flat_map(Node::parts).chain([part]).collect::<Vec<_>>())
            .collect();
        nodes = forms.iter().filter_map(|form| form.field(name)).filter(|field| *field.schema != false).collect();
        if nodes.is_empty() {
            let known =
                forms.iter().filter_map(|form| form.schema["properties"].as_object()).flat_map(|all| all.keys());
            let is_closed = forms.iter().any(|form| form.schema["additionalProperties"] == false);
            return is_closed.then(|| text::unknown("field", name, known.map(String::as_str)));
        }
    }
    None
}

fn inspect(node: &Node<'_>, path: &str, faults: &mut Vec<String>) {
    // `null` is how many generators write "no default".
    if let Some(default) = node.schema.get("default").filter(|default| !default.is_null() && !node.fits(default)) {
        faults.push(format!("the default of `{path}` is {}, but it takes {}", shown(default), expectation(node)));
    }
    for (low, high) in BOUNDS {
        if let (Some(least), Some(most)) = (node.schema[low].as_f64(), node.schema[high].as_f64())
            && least > most
        {
            faults.push(format!("nothing fits `{path}`: its {low} is {least} and its {high} is {most}"));
        }
    }
    for group in ["properties", "$defs"].into_iter().filter_map(|keyword| node.child(keyword)) {
        for name in group.schema.as_object().into_iter().flat_map(|group| group.keys()) {
            if name.starts_with(helve::__private::marks::FLATTENED) {
                continue;
            }
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            if let Some(child) = group.child(name) {
                inspect(&child, &path, faults);
            }
        }
    }
    for child in ["items", "additionalProperties"].into_iter().filter_map(|keyword| node.child(keyword)) {
        inspect(&child, &format!("{path}[]"), faults);
    }
    for branch in node.branches().iter().chain(&node.list("allOf")) {
        inspect(branch, path, faults);
    }
}
