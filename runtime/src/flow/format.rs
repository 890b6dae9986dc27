//! The workflow file, version 1.

use std::collections::{HashMap, HashSet};

use helve::{Args, PortType};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Edge, Node, NodeKind, Workflow, graph, refuse_if_any};
use crate::{Error, ErrorKind};
use helve_core::settings::{Decoded, Document, UnknownKeys};
use helve_core::text;

const VERSION: u64 = 1;
const NAME_RULE: &str = "use at most 64 letters, digits, `_` and `-`, and start with a letter or `_`";

#[derive(Deserialize, JsonSchema)]
struct File {
    version: u64,
    name: Option<String>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    tool: bool,
    nodes: Vec<NodeEntry>,
    #[serde(default)]
    edges: Vec<EdgeEntry>,
    output: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct NodeEntry {
    id: String,
    #[serde(default)]
    description: String,
    input: Option<String>,
    default: Option<Value>,
    tool: Option<String>,
    args: Option<Args>,
    agent: Option<String>,
    #[serde(default)]
    after: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct EdgeEntry {
    from: String,
    to: String,
}

pub(super) fn decode(document: &Document, fallback_name: &str) -> Result<Workflow, Error> {
    // Another version may have any shape, so its other keys are not worth complaining about.
    document.value()["version"].as_u64().map_or(Ok(()), |version| check_version(document, version))?;
    let Decoded { value: mut file, unknown_keys } =
        document.decode_at::<File>(&[], UnknownKeys::NotAllowed).map_err(|error| ErrorKind::Usage.caused_by(error))?;
    let mut faults: Vec<String> = unknown_keys.iter().map(ToString::to_string).collect();
    check_version(document, file.version)?;
    // Decoding can't tell a default of null, which makes an input optional, from none.
    for (index, entry) in file.nodes.iter_mut().enumerate() {
        entry.default = document.value()["nodes"][index].get("default").cloned();
    }
    let name = file.name.clone().unwrap_or_else(|| fallback_name.to_owned());
    faults.extend(heading_faults(&file, &name));

    let ids = Ids::of(&file.nodes, &mut faults);
    let kinds: Vec<NodeKind> = file.nodes.iter().filter_map(|entry| keep(kind_of(entry), &mut faults)).collect();
    let edges = edges_of(&file, &ids, &mut faults);
    let output = file.output.as_ref().and_then(|id| keep(ids.find(id, "`output`"), &mut faults));
    refuse_if_any(&name, &faults)?;

    let mut nodes: Vec<Node> = std::iter::zip(file.nodes, kinds)
        .map(|(NodeEntry { id, description, .. }, kind)| Node {
            id,
            description,
            kind,
            layer: 0,
            incoming: Vec::new(),
            outgoing: Vec::new(),
        })
        .collect();
    refuse_if_any(&name, graph::link(&mut nodes, &edges).err().as_slice())?;
    let ends = (0..nodes.len()).filter(|&index| nodes[index].outgoing.is_empty());
    let outputs = output.map_or_else(|| ends.collect(), |index| vec![index]);
    Ok(Workflow { name, description: file.description, is_tool: file.tool, nodes, edges, outputs })
}

fn check_version(document: &Document, version: u64) -> Result<(), Error> {
    if version == VERSION {
        return Ok(());
    }
    let place = document.locate(&["version".to_owned()]);
    let reason = format!("{place}: this workflow has version {version}, and this program reads version {VERSION}");
    Err(ErrorKind::Usage.because(reason))
}

fn keep<T>(result: Result<T, String>, faults: &mut Vec<String>) -> Option<T> {
    result.map_err(|fault| faults.push(fault)).ok()
}

fn heading_faults(file: &File, name: &str) -> Vec<String> {
    let mut faults = Vec::new();
    if file.nodes.is_empty() {
        faults.push("`nodes` is empty".to_owned());
    }
    if file.tool && !helve::__private::is_tool_name(name) {
        faults.push(format!("`{name}` can't be a tool's name; set `name`, and {NAME_RULE}"));
    }
    if file.tool && file.description.trim().is_empty() {
        faults.push("a workflow that is a tool needs a `description`, which is what the model reads".to_owned());
    }
    faults
}

struct Ids<'a> {
    entries: &'a [NodeEntry],
    positions: HashMap<&'a str, usize>,
}

impl<'a> Ids<'a> {
    fn of(entries: &'a [NodeEntry], faults: &mut Vec<String>) -> Self {
        let mut positions = HashMap::new();
        for (position, NodeEntry { id, .. }) in entries.iter().enumerate() {
            if !helve::__private::is_tool_name(id) {
                faults.push(format!("node `{}`: that can't be an id; {NAME_RULE}", text::shortened(id, 80)));
            }
            if positions.insert(id.as_str(), position).is_some() {
                faults.push(format!("node `{id}`: two nodes have this id; rename one"));
            }
        }
        Self { entries, positions }
    }

    fn find(&self, id: &str, place: impl std::fmt::Display) -> Result<usize, String> {
        // Suggestions cost a pass over the names for each wrong one, so a huge file gets them from its start.
        let names = self.entries.iter().take(200).map(|entry| entry.id.as_str());
        self.positions.get(id).copied().ok_or_else(|| format!("{place}: {}", text::unknown("node", id, names)))
    }
}

fn kind_of(entry: &NodeEntry) -> Result<NodeKind, String> {
    let fault = |reason: &str| Err(format!("node `{}`: {reason}", entry.id));
    if entry.default.is_some() && entry.input.is_none() {
        return fault("only an input node has a `default`");
    }
    if entry.args.is_some() && entry.tool.is_none() {
        return fault("only a tool node has `args`");
    }
    match (&entry.input, &entry.tool, &entry.agent) {
        (Some(_), None, None) if !entry.after.is_empty() => fault("an input node can't wait; remove `after`"),
        (Some(kind), None, None) => match kind.trim().to_lowercase().parse::<PortType>() {
            Ok(port) => Ok(NodeKind::Input { port, default: entry.default.clone() }),
            Err(reason) => fault(&format!("`input` is the type of its value: {reason}")),
        },
        (None, Some(name), None) => {
            Ok(NodeKind::Tool { name: name.clone(), args: entry.args.clone().unwrap_or_default() })
        }
        (None, None, Some(prompt)) => Ok(NodeKind::Agent { prompt: prompt.clone() }),
        _ => fault("give it exactly one of `input` (a type), `tool` (a name) and `agent` (a prompt)"),
    }
}

fn edges_of(file: &File, ids: &Ids, faults: &mut Vec<String>) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut seen = HashSet::new();
    for EdgeEntry { from, to } in &file.edges {
        let place = format_args!("the edge from `{from}` to `{to}`");
        let Some((target, port)) = to.split_once('.') else {
            faults.push(format!("{place}: `to` needs a port, as in `{to}.text`"));
            continue;
        };
        if !seen.insert((from, to)) {
            faults.push(format!("{place} is there twice"));
        } else if from.contains('.') {
            faults.push(format!("{place}: a node has one output, so `from` is just its id"));
        } else if let (Some(from), Some(to)) =
            (keep(ids.find(from, place), faults), keep(ids.find(target, place), faults))
        {
            edges.push(Edge { from, to, port: Some(port.to_owned()) });
        }
    }
    for (to, entry) in file.nodes.iter().enumerate() {
        for id in &entry.after {
            let from = keep(ids.find(id, format_args!("node `{}`, `after`", entry.id)), faults);
            edges.extend(from.map(|from| Edge { from, to, port: None }));
        }
    }
    edges
}
