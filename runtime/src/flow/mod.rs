//! Workflows: tools and agents joined port to port, with no model in between.

mod check;
mod format;
mod graph;
mod mermaid;
mod node;
mod run;
mod schedule;
mod tool;

use std::io;
use std::path::{Path, PathBuf};

use helve::Args;

pub(crate) use node::{Edge, Node, NodeKind};
pub use run::{NodeEvent, NodeState, WorkflowRun};

use crate::{Agent, Error, ErrorKind};
use helve_core::Limits;
use helve_core::settings::Document;

/// A graph of input, tool and agent nodes. One that exists has no cycle and no loose edge; whether it
/// fits an agent's tools is for [`check`](Self::check) to say.
///
/// ```
/// let workflow = helve_runtime::flow::Workflow::parse(
///     r#"{
///         "version": 1,
///         "name": "double",
///         "nodes": [{ "id": "n", "input": "number" }, { "id": "sum", "tool": "add" }],
///         "edges": [{ "from": "n", "to": "sum.a" }, { "from": "n", "to": "sum.b" }]
///     }"#,
/// )?;
/// assert!(workflow.mermaid().starts_with("flowchart"));
/// # Ok::<(), helve_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Workflow {
    name: String,
    description: String,
    is_tool: bool,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The nodes whose values are the result.
    outputs: Vec<usize>,
}

impl Workflow {
    /// Reads a workflow's file. Its name is the file's, unless it states one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_within(path.as_ref(), &Limits::default())
    }

    pub(crate) fn read_within(path: &Path, limits: &Limits) -> Result<Self, Error> {
        let document = Document::read(path, limits)
            .map_err(|error| ErrorKind::Usage.caused_by(error))?
            .ok_or_else(|| ErrorKind::Usage.because(format!("there is no workflow file at {}", path.display())))?;
        format::decode(&document, &path.file_stem().unwrap_or_default().to_string_lossy())
    }

    /// Reads a workflow from the text of its file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let document = Document::parse("workflow", text).map_err(|reason| ErrorKind::Usage.because(reason))?;
        format::decode(&document, "workflow")
    }

    /// The workflow files that are saved in an agent's folder, by name.
    pub(crate) fn saved_in(agent_folder: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match agent_folder.join("workflows").read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed?,
        };
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) && !is_hidden(path));
        paths.sort();
        Ok(paths)
    }

    /// Its name, which is also its name as a tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does. May be empty, unless it is a tool.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Whether it becomes a tool when it is saved in an agent's `workflows` folder.
    pub(crate) fn is_tool(&self) -> bool {
        self.is_tool
    }

    /// The nodes, in the file's order.
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The edges, in the file's order.
    pub(crate) fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The input nodes.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| matches!(node.kind(), NodeKind::Input { .. }))
    }

    /// Checks tools, ports, types and literal arguments against an agent, and lists every fault.
    ///
    /// The tools of MCP servers count only after [`Agent::connect_servers`].
    pub fn check(&self, agent: &Agent) -> Result<(), Error> {
        check::against(self, &check::by_name(agent.tools().list()), check::Imported::MustExist)
    }

    /// Whether a node calls a tool of an MCP server.
    pub(crate) fn uses_servers(&self) -> bool {
        self.nodes.iter().filter_map(Node::tool).any(helve_core::agent::imported_names::is_imported)
    }

    /// Checks the workflow and the inputs, then runs it. Await it for the result.
    pub fn run<'a>(&'a self, agent: &'a Agent, inputs: Args) -> WorkflowRun<'a> {
        WorkflowRun::new(self, agent, inputs)
    }
}

/// A heading and its lines. One early mistake can cause hundreds, so only the first are shown.
fn listed(heading: &str, lines: &[String]) -> String {
    const SHOWN: usize = 20;
    let mut text = heading.to_owned();
    for line in lines.iter().take(SHOWN) {
        text += &format!("\n  - {}", line.trim_end().replace('\n', "\n    "));
    }
    if lines.len() > SHOWN {
        text += &format!("\n  and {} more", lines.len() - SHOWN);
    }
    text
}

fn refuse_if_any(workflow: &str, faults: &[String]) -> Result<(), Error> {
    if faults.is_empty() {
        return Ok(());
    }
    Err(ErrorKind::Usage.because(listed(&format!("the workflow `{workflow}` can't run:"), faults)))
}
