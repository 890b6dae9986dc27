//! Mistakes in a tool's declaration that only show in its schema.

use helve::ToolDefinition;

use super::Checker;
use super::node::Node;
use super::phrase::{expectation, shown};

const BOUNDS: [(&str, &str); 4] =
    [("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems"), ("minProperties", "maxProperties")];

/// What `check` fails on: a schema that doesn't compile, a default that it refuses, bounds that nothing meets.
pub(crate) fn faults(tool: &ToolDefinition) -> Vec<String> {
    let mut faults = tool.__faults().to_vec();
    match Checker::of(tool) {
        Ok(checker) => inspect(&checker.root(), "", &mut faults),
        Err(reason) if faults.is_empty() => faults.push(reason.to_owned()),
        Err(_) => {}
    }
    faults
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
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            group.child(name).inspect(|child| inspect(child, &path, faults));
        }
    }
    for child in ["items", "additionalProperties"].into_iter().filter_map(|keyword| node.child(keyword)) {
        inspect(&child, &format!("{path}[]"), faults);
    }
    node.branches().iter().chain(&node.list("allOf")).for_each(|branch| inspect(branch, path, faults));
}
