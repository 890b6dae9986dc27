//! The workflow file, version 1.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helve::{Args, PortType};
use helve_core::settings::{Decoded, Document, UnknownKeys};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::fault::{Fault, Place, Reason, refusal};
use super::graph;
use super::node::{Edge, Node, NodeKind};
use super::workflow::Workflow;
use crate::{Error, ErrorKind};

const VERSION: u64 = 1;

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
    if let Some(version) = document.value()["version"].as_u64() {
        check_version(document, version)?;
    }
    let Decoded { value: mut file, unknown_keys } =
        document.decode_at::<File>(&[], UnknownKeys::NotAllowed).map_err(|error| ErrorKind::Usage.caused_by(error))?;
    let mut faults: Vec<Fault> =
        unknown_keys.into_iter().map(|key| Reason::UnknownKey(key).at(Place::Workflow)).collect();
    check_version(document, file.version)?;
    // Decoding can't tell a default of null, which makes an input optional, from none.
    for (index, entry) in file.nodes.iter_mut().enumerate() {
        entry.default = document.value()["nodes"][index].get("default").cloned();
    }
    let name = file.name.clone().unwrap_or_else(|| fallback_name.to_owned());
    faults.extend(heading_faults(&file, &name));

    let ids = Ids::of(&file.nodes, &mut faults);
    let mut kinds = Vec::new();
    for entry in &file.nodes {
        match kind_of(entry) {
            Ok(kind) => kinds.push(kind),
            Err(reason) => faults.push(reason.at(Place::Node(entry.id.clone()))),
        }
    }
    let edges = edges_of(&file, &ids, &mut faults);
    let output = file.output.as_ref().and_then(|id| ids.find(id, &Place::Output, &mut faults));
    if !faults.is_empty() {
        return Err(refusal(&name, faults));
    }

    let mut nodes: Vec<Node> = std::iter::zip(file.nodes, kinds)
        .map(|(NodeEntry { id, description, .. }, kind)| Node {
            id,
            description,
            kind,
            incoming: Vec::new(),
            outgoing: Vec::new(),
        })
        .collect();
    graph::link(&mut nodes, &edges).map_err(|cycle| refusal(&name, vec![*cycle]))?;
    let ends = (0..nodes.len()).filter(|&index| nodes[index].outgoing.is_empty());
    let outputs = output.map_or_else(|| ends.collect(), |index| vec![index]);
    Ok(Workflow {
        name,
        description: file.description,
        is_tool: file.tool,
        nodes,
        edges,
        outputs,
        file: document.value().clone(),
    })
}

fn check_version(document: &Document, version: u64) -> Result<(), Error> {
    if version == VERSION {
        return Ok(());
    }
    let place = document.locate(&["version".to_owned()]);
    let reason = format!("{place}: this workflow has version {version}, and this program reads version {VERSION}");
    Err(ErrorKind::Usage.because(reason))
}

fn heading_faults(file: &File, name: &str) -> Vec<Fault> {
    let mut reasons = Vec::new();
    if file.nodes.is_empty() {
        reasons.push(Reason::NoNodes);
    }
    if file.tool && !helve::__private::is_tool_name(name) {
        reasons.push(Reason::BadToolName(name.into()));
    }
    if file.tool && file.description.trim().is_empty() {
        reasons.push(Reason::NoDescription);
    }
    reasons.into_iter().map(|reason| reason.at(Place::Workflow)).collect()
}

struct Ids<'a> {
    /// The ids to suggest from. A huge file gets them from its start.
    suggestions: Arc<[String]>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> Ids<'a> {
    fn of(entries: &'a [NodeEntry], faults: &mut Vec<Fault>) -> Self {
        let mut positions = HashMap::new();
        for (position, NodeEntry { id, .. }) in entries.iter().enumerate() {
            if !helve::__private::is_tool_name(id) {
                faults.push(Reason::BadId.at(Place::Node(id.clone())));
            }
            if positions.insert(id.as_str(), position).is_some() {
                faults.push(Reason::RepeatedId.at(Place::Node(id.clone())));
            }
        }
        Self { suggestions: entries.iter().take(200).map(|entry| entry.id.clone()).collect(), positions }
    }

    /// The position of a node. If there is none, that is a fault of the place that names it.
    fn find(&self, id: &str, place: &Place, faults: &mut Vec<Fault>) -> Option<usize> {
        let position = self.positions.get(id).copied();
        if position.is_none() {
            let reason = Reason::UnknownName { kind: "node", name: id.into(), known: self.suggestions.clone() };
            faults.push(reason.at(place.clone()));
        }
        position
    }
}

fn kind_of(entry: &NodeEntry) -> Result<NodeKind, Reason> {
    if entry.default.is_some() && entry.input.is_none() {
        return Err(Reason::StrayDefault);
    }
    if entry.args.is_some() && entry.tool.is_none() {
        return Err(Reason::StrayArgs);
    }
    match (&entry.input, &entry.tool, &entry.agent) {
        (Some(_), None, None) if !entry.after.is_empty() => Err(Reason::WaitingInput),
        (Some(kind), None, None) => match kind.trim().to_lowercase().parse::<PortType>() {
            Ok(port) => Ok(NodeKind::Input { port, default: entry.default.clone() }),
            Err(error) => Err(Reason::InputType(error.into_inner())),
        },
        (None, Some(name), None) => {
            Ok(NodeKind::Tool { name: name.clone(), args: entry.args.clone().unwrap_or_default() })
        }
        (None, None, Some(prompt)) => Ok(NodeKind::Agent { prompt: prompt.clone() }),
        _ => Err(Reason::UnclearKind),
    }
}

fn edges_of(file: &File, ids: &Ids, faults: &mut Vec<Fault>) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut seen = HashSet::new();
    for EdgeEntry { from, to } in &file.edges {
        let place = Place::Edge { from: from.clone(), to: to.clone() };
        let Some((target, port)) = to.split_once('.') else {
            faults.push(Reason::NoTargetPort { to: to.clone() }.at(place));
            continue;
        };
        if !seen.insert((from, to)) {
            faults.push(Reason::RepeatedEdge.at(place));
        } else if from.contains('.') {
            faults.push(Reason::SourcePort.at(place));
        } else if let (Some(from), Some(to)) = (ids.find(from, &place, faults), ids.find(target, &place, faults)) {
            edges.push(Edge { from, to, port: Some(port.to_owned()) });
        }
    }
    for (to, entry) in file.nodes.iter().enumerate() {
        for id in &entry.after {
            if let Some(from) = ids.find(id, &Place::After { node: entry.id.clone() }, faults) {
                edges.push(Edge { from, to, port: None });
            }
        }
    }
    edges
}
