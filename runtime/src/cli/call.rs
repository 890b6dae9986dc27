//! `call`: one call of one tool.

use std::io::{self, Read};
use std::path::PathBuf;

use helve::{Content, Output, ToolDefinition};
use serde_json::Value;
use tokio::sync::mpsc;

use super::exit::{Exit, Outcome};
use super::folder::{Untrusted, program_name};
use super::parameters::{self, Flag};
use super::person::{self, Person};
use super::setup::{Options, Setup, print_warnings};
use super::{activity, screen};
use crate::{Agent, Purpose};
use helve_core::text;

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
struct Reading {
    options: Options,
    flags: Vec<Flag>,
    json: Option<String>,
    help: bool,
}

impl Reading {
    /// A flag is the tool's if the schema names it, and only otherwise may be one of the shared options.
    fn of(words: &[String], schema: &Value, before: &Options) -> Result<Self, Exit> {
        let is_tools = |name: &str| parameters::find(schema, name).is_some();
        let (flags, mut rest) = parameters::split(words, |name| matches!(name, "yes" | "help") && !is_tools(name));
        let help = rest.extract_if(.., |word| word == "-h").count() > 0;
        let mut reading = Self { options: before.clone(), flags: Vec::new(), json: rest.pop(), help };
        for flag in flags {
            // Beside JSON there are no parameters among the flags.
            if (reading.json.is_none() && is_tools(&flag.name)) || !reading.take_option(&flag) {
                reading.flags.push(flag);
            }
        }
        match (rest.first(), reading.json.as_ref().and(reading.flags.first())) {
            (Some(_), _) => Err(Exit::usage("give the arguments as one JSON object in quotes, or as `--PARAM VALUE`")),
            (_, Some(Flag { name, .. })) => Err(Exit::usage(format_args!(
                "`--{name}` is not an option with such a value, and parameters are either all JSON or all flags"
            ))),
            _ => Ok(reading),
        }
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
        match self.help {
            true => setup.open_with(&self.options, Purpose::Listing, Untrusted::Skip).await,
            false => setup.open_with(&self.options, Purpose::Single, Untrusted::Stop).await,
        }
    }
}

pub(super) async fn run(setup: &Setup, Arguments { save, words }: Arguments) -> Outcome {
    let (name, words) = words.split_first().expect("clap requires the tool");
    if let Some(path) = save.as_ref().filter(|path| path.exists()) {
        return Err(Exit::usage(format_args!("--save {}: this file exists already", path.display())));
    }
    let (agent, reading, tool) = prepare(setup, name, words).await?;
    print_warnings(&agent);
    if reading.help {
        let unknown = || Exit::usage(text::unknown("tool", name, agent.tools().list().map(ToolDefinition::name)));
        parameters::print_help(&format!("{} call", program_name()), &tool.ok_or_else(unknown)?);
        return Ok(());
    }
    let arguments: crate::Arguments = match reading.json {
        Some(dash) if dash == "-" => read_stdin(agent.limits().argument_bytes, "argument_bytes").await?.into(),
        Some(json) => json.into(),
        None => parameters::to_arguments(schema_of(&tool), &reading.flags).map_err(Exit::usage)?.into(),
    };
    let output = attend(&agent, name, arguments).await;
    print(&output)?;
    save.map_or(Ok(()), |path| save_binary(&output, &path))
}

/// Opens the agent. Which agent depends on the flags, and whose flags they are depends on the agent's tool.
async fn prepare(
    setup: &Setup,
    name: &str,
    words: &[String],
) -> Result<(Agent, Reading, Option<ToolDefinition>), Exit> {
    let has_flags = words.iter().any(|word| word.starts_with("--"));
    let declared = setup.host.declared().iter().filter(|_| has_flags).flat_map(|declared| declared.tools());
    let expected = { declared }.find(|tool| tool.name() == name);
    let guess = Reading::of(words, schema_of(&expected), &setup.options)?;
    let agent = guess.open(setup).await?;
    if guess.json.is_some() && !guess.help {
        return Ok((agent, guess, None));
    }
    if agent.tools().get(name).is_none() {
        agent.core().connect_servers_for(name).await;
    }
    let tool = agent.tools().get(name).cloned();
    let reading = Reading::of(words, schema_of(&tool), &setup.options)?;
    if reading.flags == guess.flags {
        return Ok((agent, reading, tool));
    }
    setup.close_agents().await;
    Ok((reading.open(setup).await?, reading, tool))
}

fn schema_of(tool: &Option<ToolDefinition>) -> &Value {
    tool.as_ref().map_or(&Value::Null, ToolDefinition::input_schema)
}

/// Makes the call, showing its progress and putting its questions to the person.
async fn attend(agent: &Agent, name: &str, arguments: crate::Arguments<'_>) -> Output {
    let (person, requests) = Person::new();
    let (report, events) = mpsc::unbounded_channel();
    let mut call = agent.call(name, arguments).ui(person.clone()).on_event(move |event| drop(report.send(event)));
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
    match (output.to_text(), output.failure()) {
        (text, Some(failure)) => return Err(Exit::failed(if text.is_empty() { failure.name() } else { &text })),
        (text, None) if text.is_empty() => {}
        (text, None) => screen::out(text),
    }
    Ok(())
}

fn save_binary(output: &Output, path: &std::path::Path) -> Outcome {
    let data = output.content().iter().find_map(|piece| match piece {
        Content::Image { data, .. } | Content::Audio { data, .. } | Content::Blob { data, .. } => Some(data),
        _ => None,
    });
    let data = data.ok_or_else(|| Exit::failed("the call ran, but its result has nothing binary to save"))?;
    let written = std::fs::File::create_new(path).and_then(|mut file| io::Write::write_all(&mut file, data));
    written.map_err(|error| Exit::failed(format_args!("{} couldn't be written: {error}", path.display())))
}

/// All of stdin as text, also when a shell has given it a byte-order mark or made it UTF-16.
pub(super) async fn read_stdin(most: usize, limit: &str) -> Result<String, Exit> {
    let read = tokio::task::spawn_blocking(move || {
        let mut bytes = Vec::new();
        io::stdin().take((most as u64).saturating_add(1)).read_to_end(&mut bytes).map(|_| bytes)
    });
    let bytes = read.await.map_err(Exit::failed)??;
    if bytes.len() > most {
        return Err(Exit::failed(format_args!("stdin holds more than {most} bytes (`limits.{limit}`)")));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(Exit::failed("stdin is not text in UTF-8 or UTF-16")),
    }
}
