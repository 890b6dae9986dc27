//! `call`: one call of one tool.

use std::io::Write;
use std::path::{Path, PathBuf};

use helve::{Content, Output, ToolDefinition};
use helve_core::text;
use serde_json::Value;
use tokio::sync::mpsc;

use super::exit::{Exit, Outcome};
use super::folder::{Untrusted, program_name};
use super::options::Options;
use super::parameters::{self, Flag};
use super::person::{self, Person};
use super::setup::{Setup, print_warnings};
use super::{activity, screen, stdin};
use crate::{Agent, Purpose};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Write the result's picture, sound or binary document to this new file; goes before TOOL
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The tool, then its arguments: JSON, `-` for JSON on stdin, or `--PARAM VALUE`...; `TOOL --help` lists them
    #[arg(value_name = "TOOL", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

/// The words after the tool's name, sorted by whose they are.
struct ToolWords {
    options: Options,
    flags: Vec<Flag>,
    json: Option<String>,
    help: bool,
}

impl ToolWords {
    /// A flag is the tool's if the schema names it, and only otherwise may be one of the shared options.
    fn of(words: &[String], schema: &Value, before: &Options) -> Result<Self, Exit> {
        let is_tools = |name: &str| parameters::find(schema, name).is_some();
        let (flags, mut rest) = parameters::split(words, |name| matches!(name, "yes" | "help") && !is_tools(name));
        let help = rest.extract_if(.., |word| word == "-h").count() > 0;
        let mut given = Self { options: before.clone(), flags: Vec::new(), json: rest.pop(), help };
        for flag in flags {
            // Beside JSON there are no parameters among the flags.
            if (given.json.is_none() && is_tools(&flag.name)) || !given.take_option(&flag) {
                given.flags.push(flag);
            }
        }
        if !rest.is_empty() {
            return Err(Exit::usage("give the arguments as one JSON object in quotes, or as `--PARAM VALUE`"));
        }
        if let Some(Flag { name, .. }) = given.flags.first().filter(|_| given.json.is_some()) {
            return Err(Exit::usage(format_args!(
                "`--{name}` is not an option with such a value, and parameters are either all JSON or all flags"
            )));
        }
        Ok(given)
    }

    fn take_option(&mut self, flag: &Flag) -> bool {
        let options = &mut self.options;
        match (flag.name.as_str(), flag.value.clone()) {
            ("help", None) => self.help = true,
            ("yes", None) => options.yes = true,
            ("agent", Some(folder)) if options.agent.is_none() => options.agent = Some(folder.into()),
            ("plugin", Some(folder)) => options.plugin.push(folder.into()),
            ("model", Some(model)) if model.contains('/') => options.model = Some(model),
            ("account", Some(account)) => options.account = Some(account),
            ("base-url", Some(url)) => options.base_url = Some(url),
            ("mode", Some(mode)) if let Ok(mode) = mode.parse() => options.mode = Some(mode),
            _ => return false,
        }
        true
    }

    async fn open(&self, setup: &Setup) -> Result<Agent, Exit> {
        if self.help {
            setup.open_with(&self.options, Purpose::Listing, Untrusted::Skip).await
        } else {
            setup.open_with(&self.options, Purpose::Single, Untrusted::Stop).await
        }
    }
}

pub(super) async fn run(setup: &Setup, Arguments { save, words }: Arguments) -> Outcome {
    let (name, words) = words.split_first().expect("clap requires the tool");
    if let Some(path) = save.as_ref().filter(|path| path.exists()) {
        return Err(Exit::usage(format_args!("--save {}: this file exists already", path.display())));
    }
    let Prepared { agent, given, tool } = prepare(setup, name, words).await?;
    print_warnings(&agent);
    if given.help {
        let unknown = || Exit::usage(text::unknown("tool", name, agent.tools().list().map(ToolDefinition::name)));
        parameters::print_help(&format!("{} call", program_name()), &tool.ok_or_else(unknown)?);
        return Ok(());
    }
    let arguments: crate::Arguments = match given.json {
        Some(dash) if dash == "-" => stdin::read_all(agent.limits().argument_bytes, "argument_bytes").await?.into(),
        Some(json) => json.into(),
        None => parameters::to_arguments(schema_of(&tool), &given.flags).map_err(Exit::usage)?.into(),
    };
    let output = attend(&agent, name, arguments).await;
    print(&output)?;
    match save {
        Some(path) => save_binary(&output, &path),
        None => Ok(()),
    }
}

struct Prepared {
    agent: Agent,
    given: ToolWords,
    /// Looked up only if flags or help need its schema.
    tool: Option<ToolDefinition>,
}

/// Opens the agent. Which agent depends on the flags, and whose flags they are depends on the agent's tool.
async fn prepare(setup: &Setup, name: &str, words: &[String]) -> Result<Prepared, Exit> {
    let has_flags = words.iter().any(|word| word.starts_with("--"));
    let mut declared = setup.host.declared().iter().filter(|_| has_flags).flat_map(|declared| declared.tools());
    let expected = declared.find(|tool| tool.name() == name);
    let guess = ToolWords::of(words, schema_of(&expected), &setup.options)?;
    let agent = guess.open(setup).await?;
    if guess.json.is_some() && !guess.help {
        return Ok(Prepared { agent, given: guess, tool: None });
    }
    if agent.tools().get(name).is_none() {
        agent.core().connect_servers_for(name).await;
    }
    let tool = agent.tools().get(name).cloned();
    let given = ToolWords::of(words, schema_of(&tool), &setup.options)?;
    if given.flags == guess.flags {
        return Ok(Prepared { agent, given, tool });
    }
    setup.close_agents().await;
    Ok(Prepared { agent: given.open(setup).await?, given, tool })
}

fn schema_of(tool: &Option<ToolDefinition>) -> &Value {
    tool.as_ref().map_or(&Value::Null, ToolDefinition::input_schema)
}

/// Makes the call, showing its progress and putting its questions to the person.
async fn attend(agent: &Agent, name: &str, arguments: crate::Arguments<'_>) -> Output {
    let (person, requests) = Person::new();
    let (report, events) = mpsc::unbounded_channel();
    let mut call =
        agent.call(name, arguments).isolated().ui(person.clone()).on_event(move |event| drop(report.send(event)));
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
    let text = output.to_text();
    if let Some(failure) = output.failure() {
        return Err(Exit::failed(if text.is_empty() { failure.name() } else { &text }));
    }
    if !text.is_empty() {
        screen::out(text);
    }
    Ok(())
}

fn save_binary(output: &Output, path: &Path) -> Outcome {
    let data = output.content().iter().find_map(|piece| match piece {
        Content::Image { data, .. } | Content::Audio { data, .. } | Content::Blob { data, .. } => Some(data),
        _ => None,
    });
    let data = data.ok_or_else(|| Exit::failed("the call ran, but its result has nothing binary to save"))?;
    let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(data));
    written.map_err(|error| Exit::failed(format_args!("{} couldn't be written: {error}", path.display())))
}
