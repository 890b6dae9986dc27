//! `flow`: checks, draws or runs a workflow.

use std::path::{Path, PathBuf};

use helve::{Args, PortType};
use helve_core::{disk, schema};
use serde_json::Value;
use tokio::sync::mpsc;

use super::exit::{Exit, Outcome};
use super::person::{self, Person};
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use super::{call, stdin};
use crate::flow::{NodeEvent, NodeKind, NodeState, Workflow};
use crate::{Agent, Purpose};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The workflow's file, or the name of one in the agent's `workflows` folder
    file: PathBuf,
    /// The inputs as one JSON object, or `-` for JSON on stdin
    #[arg(value_name = "JSON")]
    json: Option<String>,
    /// Give one input
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    input: Vec<Assignment>,
    /// Give one input the text of a file, or with `-` of stdin
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    read: Vec<Assignment>,
    /// Only check it against the agent's tools
    #[arg(long, conflicts_with_all = ["json", "input", "read"])]
    check: bool,
    /// Only print it as a Mermaid flowchart
    #[arg(long, conflicts_with_all = ["json", "input", "read", "check"])]
    graph: bool,
}

/// `NAME=VALUE`
#[derive(Clone)]
struct Assignment {
    name: String,
    value: String,
}

fn assignment(word: &str) -> Result<Assignment, &'static str> {
    let (name, value) = word.split_once('=').ok_or("put the input's name and `=` first")?;
    Ok(Assignment { name: name.to_owned(), value: value.to_owned() })
}

pub(super) async fn run(setup: &Setup, arguments: Arguments) -> Outcome {
    if arguments.graph && arguments.file.exists() {
        screen::out_name(Workflow::read(&arguments.file)?.mermaid());
        return Ok(());
    }
    let agent = setup.open(if arguments.check || arguments.graph { Purpose::Listing } else { Purpose::Single }).await?;
    let workflow = Workflow::read_within(&locate(&agent, &arguments.file)?, agent.limits())?;
    if arguments.graph {
        screen::out_name(workflow.mermaid());
        return Ok(());
    }
    if !arguments.check {
        let inputs = inputs(&agent, &workflow, arguments).await?;
        return attend(&agent, &workflow, inputs).await;
    }
    if workflow.uses_servers() {
        agent.connect_servers().await;
    }
    workflow.check(&agent)?;
    screen::out_name(format!("the workflow `{}` is ready to run", workflow.name()));
    Ok(())
}

/// The file that was named, or else the saved workflow of that name.
fn locate(agent: &Agent, given: &Path) -> Result<PathBuf, Exit> {
    if let Some(folder) = agent.folder().filter(|_| !given.exists()) {
        let mut saved = Workflow::saved_in(folder)?.into_iter();
        if let Some(path) = saved.find(|path| path.file_stem() == Some(given.as_os_str())) {
            return Ok(path);
        }
    }
    Ok(given.to_owned())
}

async fn inputs(agent: &Agent, workflow: &Workflow, arguments: Arguments) -> Result<Args, Exit> {
    let Arguments { json, input: mut given, read, .. } = arguments;
    if json.iter().chain(read.iter().map(|file| &file.value)).filter(|source| *source == "-").count() > 1 {
        return Err(Exit::usage("only one input can come from stdin"));
    }
    let most = agent.limits().argument_bytes;
    let json = match json.as_deref() {
        Some("-") => stdin::read_all(most, "argument_bytes").await?,
        other => other.unwrap_or_default().to_owned(),
    };
    let mut parsed = schema::parse_arguments(&json, agent.limits()).map_err(|error| Exit::usage(error.to_string()))?;
    let mut inputs = parsed.as_object_mut().map(std::mem::take).unwrap_or_default();
    for Assignment { name, value: path } in read {
        let text = match path.as_str() {
            "-" => stdin::read_all(most, "argument_bytes").await?,
            _ => disk::read_text_within(Path::new(&path), most, "argument_bytes")
                .map_err(|error| Exit::usage(format!("{path}: {error}")))?,
        };
        given.push(Assignment { name, value: text });
    }
    for Assignment { name, value: text } in given {
        if inputs.insert(name.clone(), value_of(workflow, &name, text)).is_some() {
            return Err(Exit::usage(format_args!("the input `{name}` is given twice")));
        }
    }
    Ok(inputs)
}

/// Text stays text for the inputs that take it. For the others, coercion reads it or explains why it can't.
fn value_of(workflow: &Workflow, name: &str, text: String) -> Value {
    let takes_any = |kind: &NodeKind| matches!(kind, NodeKind::Input { port: PortType::Any, .. });
    if workflow.inputs().any(|node| node.id() == name && takes_any(node.kind()))
        && let Ok(value) = serde_json::from_str(&text)
    {
        return value;
    }
    Value::String(text)
}

/// Runs the workflow, showing its nodes and putting their questions to the person.
async fn attend(agent: &Agent, workflow: &Workflow, inputs: Args) -> Outcome {
    let (person, requests) = Person::new();
    let (report, events) = mpsc::unbounded_channel();
    let mut run = workflow.run(agent, inputs).on_event(move |event| drop(report.send(event))).ui(person.clone());
    if let Some(approver) = person.approver() {
        run = run.approver(approver);
    }
    let mut lines = NodeLines { total: workflow.nodes().len(), finished: 0, running: Vec::new() };
    call::print(&person::attend(run, requests, events, |event| lines.show(event), drop).await?)
}

/// A line on stderr for each node that ends, above live lines for those under way.
struct NodeLines {
    total: usize,
    finished: usize,
    running: Vec<NodeEvent>,
}

impl NodeLines {
    fn show(&mut self, event: NodeEvent) {
        self.running.retain(|earlier| earlier.node() != event.node());
        if event.state() == NodeState::Running {
            self.running.push(event);
        } else {
            self.finished += usize::from(event.state() != NodeState::Waiting);
            let ended = format!("[{}/{}] {}: {}", self.finished, self.total, event.node(), event.state());
            screen::line(Stream::Err, &[Tone::Faint.name(&ended)]);
        }
        let line = |event: &NodeEvent| screen::fitted(&format!("{} {}", event.node(), event.output()), 4);
        screen::set_live(&self.running.iter().map(line).collect::<Vec<_>>());
    }
}
