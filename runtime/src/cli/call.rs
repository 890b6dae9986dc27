//! `call`: one call of one tool.

use std::path::PathBuf;
use std::time::Duration;

use helve::{Output, ToolDefinition};
use helve_core::command_line::flags::{Flag, ToolWords};
use helve_core::command_line::result;
use helve_core::text;
use tokio::sync::mpsc;

use super::exit::{Exit, Outcome};
use super::folder::{Untrusted, program_name};
use super::options::Options;
use super::person::{self, Person};
use super::setup::{Setup, print_warnings};
use super::{activity, parameters, screen};
use crate::{Agent, Purpose};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Write the result's picture, sound or binary document to this new file; goes before TOOL
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The time limit of this call, such as `30s`; goes before TOOL
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// The tool, then its arguments: JSON, `-` for JSON on stdin, or `--PARAM VALUE`...; `TOOL --help` lists them
    #[arg(value_name = "TOOL", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

/// Takes a flag from among a tool's arguments, if it is one of the shared options.
fn take_option(options: &mut Options, flag: &Flag) -> bool {
    match (flag.name.as_str(), flag.value.clone()) {
        ("yes", None) => options.yes = true,
        ("agent", Some(folder)) if options.agent.is_none() => options.agent = Some(folder.into()),
        ("plugin", Some(folder)) => options.plugin.push(folder.into()),
        ("extension", Some(folder)) if std::path::Path::new(&folder).is_dir() => options.dropped_in.push(folder.into()),
        ("model", Some(model)) if model.contains('/') => options.model = Some(model),
        ("account", Some(account)) => options.account = Some(account),
        ("base-url", Some(url)) => options.base_url = Some(url),
        ("mode", Some(mode)) if let Ok(mode) = mode.parse() => options.mode = Some(mode),
        _ => return false,
    }
    true
}

async fn open(setup: &Setup, given: &ToolWords<Options>) -> Result<Agent, Exit> {
    if given.help {
        setup.open_with(&given.options, Purpose::Listing, Untrusted::Skip).await
    } else {
        setup.open_with(&given.options, Purpose::Single, Untrusted::Stop).await
    }
}

pub(super) async fn run(setup: &Setup, Arguments { save, timeout, words }: Arguments) -> Outcome {
    let (name, words) = words.split_first().expect("clap requires the tool");
    if let Some(path) = &save {
        result::check_unused(path)?;
    }
    let Prepared { agent, given, tool } = prepare(setup, name, words).await?;
    print_warnings(&agent);
    if given.help {
        let unknown = || Exit::usage(text::unknown("tool", name, agent.tools().list().map(ToolDefinition::name)));
        parameters::print_help(&format!("{} call", program_name()), &tool.ok_or_else(unknown)?);
        return Ok(());
    }
    let arguments = given.arguments(tool.as_ref(), agent.limits()).await?;
    let output = attend(&agent, name, arguments, timeout).await;
    print(&output)?;
    match save {
        Some(path) => Ok(result::save_binary(&output, &path)?),
        None => Ok(()),
    }
}

struct Prepared {
    agent: Agent,
    given: ToolWords<Options>,
    /// Looked up only if flags or help need its schema.
    tool: Option<ToolDefinition>,
}

/// Opens the agent. Which agent depends on the flags, and whose flags they are depends on the agent's tool.
async fn prepare(setup: &Setup, name: &str, words: &[String]) -> Result<Prepared, Exit> {
    let has_flags = words.iter().any(|word| word.starts_with("--"));
    let mut declared = setup.host.declared().iter().filter(|_| has_flags).flat_map(|declared| declared.tools());
    let expected = declared.find(|tool| tool.name() == name);
    let sort = |tool: Option<&ToolDefinition>| {
        ToolWords::sort(words, tool, setup.options.clone(), take_option).map_err(Exit::usage)
    };
    let guess = sort(expected.as_ref())?;
    let agent = open(setup, &guess).await?;
    if guess.json.is_some() && !guess.help {
        return Ok(Prepared { agent, given: guess, tool: None });
    }
    if agent.tools().get(name).is_none() {
        agent.core().connect_servers_for(name).await;
    }
    let tool = agent.tools().get(name).cloned();
    let given = sort(tool.as_ref())?;
    if given.flags == guess.flags {
        return Ok(Prepared { agent, given, tool });
    }
    setup.close_agents().await;
    Ok(Prepared { agent: open(setup, &given).await?, given, tool })
}

/// Makes the call, showing its progress and putting its questions to the person.
async fn attend(agent: &Agent, name: &str, arguments: crate::Arguments<'_>, timeout: Option<Duration>) -> Output {
    let (person, requests) = Person::new();
    let (report, events) = mpsc::unbounded_channel();
    let mut call =
        agent.call(name, arguments).isolated().ui(person.clone()).on_event(move |event| drop(report.send(event)));
    if let Some(limit) = timeout {
        call = call.timeout(limit);
    }
    if let Some(approver) = person.approver() {
        call = call.approver(approver);
    }
    let show = |line: Option<String>| screen::set_live(line.filter(|line| !line.is_empty()).as_slice());
    let output = person::attend(call, requests, events, |event| show(activity::line_of(name, &event)), show).await;
    screen::set_live(&[]);
    output
}

/// Prints a result, or makes it the error.
pub(super) fn print(output: &Output) -> Outcome {
    super::diffs::print_made(output.diffs());
    let text = result::text_of(output)?;
    if !text.is_empty() {
        screen::out(text);
    }
    Ok(())
}
