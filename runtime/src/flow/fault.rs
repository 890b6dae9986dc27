//! What keeps a workflow from running.

use std::fmt;
use std::sync::Arc;

use helve::PortType;
use helve_core::schema::SchemaError;
use helve_core::settings::UnknownKey;
use helve_core::text::{shortened, unknown};

use crate::{Error, ErrorKind};

const NAME_RULE: &str = "use at most 64 letters, digits, `_` and `-`, and start with a letter or `_`";

/// One thing that keeps a workflow from running. It displays as its place and its reason.
///
/// ```
/// use helve_runtime::flow::{Fault, FaultKind, Workflow};
///
/// let error = Workflow::parse(r#"{"version": 1, "nodes": [{"id": "a", "agent": "Go.", "after": ["b"]}]}"#).unwrap_err();
/// let fault = &Fault::all_in(&error)[0];
/// assert_eq!((fault.node(), fault.kind()), (Some("a"), FaultKind::UnknownName));
/// ```
#[derive(Debug)]
pub struct Fault {
    pub(super) place: Place,
    pub(super) reason: Reason,
}

/// What sort of thing a [`Fault`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// A key, an id or an edge is not as the format wants it.
    Malformed,
    /// There is no such node, tool or port.
    UnknownName,
    /// A node depends on itself.
    Cycle,
    /// A tool is there, and can't be called.
    UnusableTool,
    /// A port needs an edge or a value.
    MissingValue,
    /// A port is given more than it takes.
    SeveralValues,
    /// An edge or a value doesn't have the port's type.
    WrongType,
}

impl Fault {
    /// The faults behind an error of reading, checking or running a workflow. Any other error has none.
    pub fn all_in(error: &Error) -> &[Self] {
        let refusal = std::error::Error::source(error).and_then(|source| source.downcast_ref::<Refusal>());
        refusal.map_or(&[], |refusal| &refusal.faults)
    }

    /// The id of the node that is at fault, or that the faulty edge leads to.
    pub fn node(&self) -> Option<&str> {
        match &self.place {
            Place::Workflow | Place::Output => None,
            Place::Node(node) | Place::Port { node, .. } | Place::After { node } => Some(node),
            Place::Edge { to, .. } => to.split('.').next(),
        }
    }

    /// That node's port, if the fault is in one.
    pub fn port(&self) -> Option<&str> {
        match &self.place {
            Place::Port { port, .. } => Some(port),
            Place::Edge { to, .. } => to.split_once('.').map(|(_, port)| port),
            _ => None,
        }
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> FaultKind {
        match self.reason {
            Reason::UnknownName { .. } => FaultKind::UnknownName,
            Reason::Cycle { .. } => FaultKind::Cycle,
            Reason::LockedTool { .. } | Reason::UnusableTool { .. } => FaultKind::UnusableTool,
            Reason::EmptyPrompt | Reason::NoValue => FaultKind::MissingValue,
            Reason::EdgeAndValue | Reason::SeveralEdges(_) => FaultKind::SeveralValues,
            Reason::DefaultType(_) | Reason::BadValue { .. } | Reason::Mismatch { .. } => FaultKind::WrongType,
            _ => FaultKind::Malformed,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Place {
    Workflow,
    Output,
    Node(String),
    Port { node: String, port: String },
    After { node: String },
    Edge { from: String, to: String },
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Reason {
    // In the file alone.
    #[error("{0}")]
    UnknownKey(UnknownKey),
    #[error("{}", unknown(kind, name, known.iter().map(String::as_str)))]
    UnknownName { kind: &'static str, name: String, known: Arc<[String]> },
    #[error("`nodes` is empty")]
    NoNodes,
    #[error("`{0}` can't be a tool's name; set `name`, and {NAME_RULE}")]
    BadToolName(String),
    #[error("a workflow that is a tool needs a `description`, which is what the model reads")]
    NoDescription,
    #[error("that can't be an id; {NAME_RULE}")]
    BadId,
    #[error("two nodes have this id; rename one")]
    RepeatedId,
    #[error("only an input node has a `default`")]
    StrayDefault,
    #[error("only a tool node has `args`")]
    StrayArgs,
    #[error("an input node can't wait; remove `after`")]
    WaitingInput,
    #[error("`input` is the type of its value: {0}")]
    InputType(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("give it exactly one of `input` (a type), `tool` (a name) and `agent` (a prompt)")]
    UnclearKind,
    #[error("`to` needs a port, as in `{to}.text`")]
    NoTargetPort { to: String },
    #[error("a node has one output, so `from` is just its id")]
    SourcePort,
    #[error("is there twice")]
    RepeatedEdge,
    /// The route leads from a node, through nodes and ports, back to it.
    #[error("depends on itself; break the cycle `{start}`{}", arrows(route))]
    Cycle { start: String, route: Vec<String> },

    // Beside an agent's tools.
    #[error("its `default` is not of the type {0}")]
    DefaultType(PortType),
    #[error("the prompt is empty, so this port needs an edge")]
    EmptyPrompt,
    #[error("the tool `{tool}` is locked: {reason}")]
    LockedTool { tool: String, reason: String },
    #[error("the tool `{tool}` can't be used: {source}")]
    UnusableTool { tool: String, source: SchemaError },
    #[error("it has both an edge and a value in `args`; remove one")]
    EdgeAndValue,
    #[error("it is required; give it an edge, or a value in `args`")]
    NoValue,
    #[error("the value in `args` must be {expected}")]
    BadValue { expected: String },
    #[error("it takes {input}, and `{from}` gives {output}{}", advice(*output, *input))]
    Mismatch { input: PortType, from: String, output: PortType },
    #[error("it takes {0}, and only a text port takes several edges")]
    SeveralEdges(PortType),
}

impl Reason {
    pub(super) fn unknown<'a>(kind: &'static str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        Self::UnknownName { kind, name: name.into(), known: known.map(str::to_owned).collect() }
    }

    pub(super) fn at(self, place: Place) -> Fault {
        Fault { place, reason: self }
    }
}

fn arrows(route: &[String]) -> String {
    let arrows: Vec<String> = route.iter().map(|step| format!(" → `{step}`")).collect();
    shortened(&arrows.concat(), 600).into_owned()
}

fn advice(output: PortType, input: PortType) -> &'static str {
    if output == PortType::Text && input == PortType::Json { "; parse it first" } else { "" }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = &self.reason;
        match &self.place {
            Place::Workflow => return reason.fmt(f),
            Place::Output => f.write_str("`output`")?,
            Place::Node(node) => write!(f, "node `{}`", shortened(node, 80))?,
            Place::Port { node, port } => write!(f, "node `{node}`, port `{port}`")?,
            Place::After { node } => write!(f, "node `{node}`, `after`")?,
            Place::Edge { from, to } => write!(f, "the edge from `{from}` to `{to}`")?,
        }
        match reason {
            // These continue the sentence that the place begins.
            Reason::RepeatedEdge | Reason::Cycle { .. } => write!(f, " {reason}"),
            _ => write!(f, ": {reason}"),
        }
    }
}

/// All the faults of one workflow.
#[derive(Debug, thiserror::Error)]
#[error("{}", listed(&format!("the workflow `{workflow}` can't run:"), faults))]
struct Refusal {
    workflow: String,
    faults: Vec<Fault>,
}

pub(super) fn refusal(workflow: &str, faults: Vec<Fault>) -> Error {
    ErrorKind::Usage.caused_by(Refusal { workflow: workflow.into(), faults })
}

/// A heading and its lines. One early mistake can cause hundreds, so only the first are shown.
pub(super) fn listed(heading: &str, lines: &[impl fmt::Display]) -> String {
    const SHOWN: usize = 20;
    let mut text = heading.to_owned();
    for line in lines.iter().take(SHOWN) {
        text += &format!("\n  - {}", line.to_string().trim_end().replace('\n', "\n    "));
    }
    if lines.len() > SHOWN {
        text += &format!("\n  and {} more", lines.len() - SHOWN);
    }
    text
}
