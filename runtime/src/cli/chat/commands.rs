//! Slash commands.

use helve::catalog::{Command, Item, Model, Profile, Resource, Template};
use helve::model::Thinking;
use helve::{Mode, ToolDefinition};
use helve_core::command_line::flags;
use helve_core::text;
use serde_json::Value;

use super::keyboard::Suggest;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::{approvals, call, extensions, parameters, screen, sessions, tools};
use crate::{Agent, PromptBuilder, Session};

struct BuiltIn {
    name: &'static str,
    arguments: &'static str,
    purpose: &'static str,
}

const BUILT_IN: &[BuiltIn] = &[
    BuiltIn { name: "help", arguments: "", purpose: "Show this list" },
    BuiltIn { name: "tools", arguments: "", purpose: "List the tools" },
    BuiltIn { name: "call", arguments: "TOOL [JSON | --PARAM VALUE]", purpose: "Call a tool by hand" },
    BuiltIn { name: "mode", arguments: "[MODE]", purpose: "Show or set how much the agent may do without asking" },
    BuiltIn { name: "model", arguments: "[PROVIDER/MODEL]", purpose: "Show or switch the model" },
    BuiltIn { name: "thinking", arguments: "[LEVEL]", purpose: "Show or set the thinking level" },
    BuiltIn { name: "profile", arguments: "[NAME]", purpose: "Show or switch the profile" },
    BuiltIn { name: "context", arguments: "", purpose: "Show what the model is sent, and what it has used" },
    BuiltIn { name: "compact", arguments: "[WISH]", purpose: "Fold older turns into a summary" },
    BuiltIn { name: "name", arguments: "NAME", purpose: "Name this session" },
    BuiltIn { name: "fork", arguments: "", purpose: "Go on in a copy of this session" },
    BuiltIn { name: "new", arguments: "", purpose: "Start a new session" },
    BuiltIn { name: "resume", arguments: "[ID]", purpose: "List the sessions, or go to one" },
    BuiltIn { name: "approvals", arguments: "", purpose: "List the calls that wait for approval" },
    BuiltIn { name: "approve", arguments: "ID", purpose: "Run one of them" },
    BuiltIn { name: "deny", arguments: "ID", purpose: "Refuse one of them" },
    BuiltIn { name: "extensions", arguments: "", purpose: "List the extensions" },
    BuiltIn { name: "quit", arguments: "", purpose: "End the chat" },
];

/// What follows a task.
pub(super) enum Then {
    Prompt,
    /// Go over to the session with this id, or to a new one.
    Switch(Option<String>),
    Quit,
}

/// A line that calls for a command.
pub(super) struct SlashCommand {
    name: String,
    /// What follows the name.
    text: String,
}

/// A line that starts with a path, such as `/etc/hosts`, is a message.
pub(super) fn parse(line: &str) -> Option<SlashCommand> {
    let rest = line.strip_prefix('/')?;
    let (name, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    (!name.contains('/')).then(|| SlashCommand { name: name.to_owned(), text: text.trim().to_owned() })
}

impl SlashCommand {
    /// Whether it leaves nothing in the session that would be worth keeping.
    pub(super) fn only_looks(&self) -> bool {
        !matches!(self.name.as_str(), "call" | "name") && is_built_in(&self.name)
    }

    /// The run that it starts, if it names a template. A command of the same name wins.
    pub(super) fn as_template(&self, agent: &Agent, session: &Session) -> Option<PromptBuilder> {
        let is_command =
            is_built_in(&self.name) || self.name == "exit" || agent.catalog::<Command>().get(&self.name).is_some();
        let is_template = !is_command && agent.catalog::<Template>().get(&self.name).is_some();
        is_template.then(|| session.template(&self.name, &self.text))
    }

    pub(super) async fn obey(&self, agent: &Agent, session: &Session) -> Result<Then, Exit> {
        obey(agent, session, &self.name, &self.text).await
    }
}

pub(in crate::cli) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|command| command.name == name)
}

fn ids<T: Item>(agent: &Agent) -> Vec<String> {
    agent.catalog::<T>().list().map(|item| item.id().to_owned()).collect()
}

fn names(agent: &Agent) -> Vec<String> {
    let all = BUILT_IN
        .iter()
        .map(|command| command.name.to_owned())
        .chain(ids::<Command>(agent))
        .chain(ids::<Template>(agent));
    all.map(|name| format!("/{name}")).collect()
}

/// The words that may follow these.
fn following(agent: &Agent, words: &[&str]) -> Vec<String> {
    match words {
        [] => [names(agent), mentions(agent)].concat(),
        ["/mode"] => Mode::ALL.iter().map(Mode::to_string).collect(),
        ["/thinking"] => Thinking::ALL.iter().map(Thinking::to_string).collect(),
        ["/model"] => ids::<Model>(agent),
        ["/profile"] => ids::<Profile>(agent),
        ["/call"] => ids::<ToolDefinition>(agent),
        ["/call", name, ..] => {
            let tools = agent.tools();
            let properties = tools.get(name).and_then(|tool| tool.input_schema()["properties"].as_object());
            properties.map(|all| all.keys().map(|name| format!("--{name}")).collect()).unwrap_or_default()
        }
        [command, ..] if command.starts_with('/') => Vec::new(),
        _ => mentions(agent),
    }
}

/// Each resource's address, as far as it is fixed.
fn mentions(agent: &Agent) -> Vec<String> {
    ids::<Resource>(agent).iter().map(|uri| format!("@{}", uri.split('{').next().unwrap_or(uri))).collect()
}

pub(super) fn suggestions(agent: Agent) -> Suggest {
    Box::new(move |words| following(&agent, words))
}

async fn obey(agent: &Agent, session: &Session, name: &str, text: &str) -> Result<Then, Exit> {
    match (name, text) {
        ("help" | "", _) => help(agent),
        ("quit" | "exit", _) => return Ok(Then::Quit),
        ("tools", _) => list_tools(agent, session),
        ("call" | "name" | "approve" | "deny", "") => {
            let arguments =
                BUILT_IN.iter().find(|command| command.name == name).map_or("", |command| command.arguments);
            return Err(Exit::usage(format_args!("write it as /{name} {arguments}")));
        }
        ("call", _) => call_by_hand(agent, session, text).await?,
        ("mode", _) => choose(agent, session, Setting::Mode, text)?,
        ("model", _) => choose(agent, session, Setting::Model, text)?,
        ("thinking", _) => choose(agent, session, Setting::Thinking, text)?,
        ("profile", _) => choose(agent, session, Setting::Profile, text)?,
        ("context", _) => context(agent, session),
        ("compact", _) => {
            screen::set_live(&["Summarising…".to_owned()]);
            session.compact_with(text).await?;
            screen::out("The messages so far were replaced by a summary.");
        }
        ("name", _) => {
            session.set_name(text);
            screen::out(format!("This session is now called {text}."));
        }
        ("fork", _) => {
            let fork = session.fork().await?;
            fork.close().await;
            return Ok(Then::Switch(Some(fork.id().to_owned())));
        }
        ("new", _) => return Ok(Then::Switch(None)),
        ("resume", "") => sessions::print(agent).await?,
        ("resume", id) => return Ok(agent.transcript(id).await.map(|_| Then::Switch(Some(id.to_owned())))?),
        ("approvals", _) => approvals::print(agent).await?,
        ("approve", id) => approvals::run_pending(agent, id).await?,
        ("deny", id) => approvals::refuse_pending(agent, id).await?,
        ("extensions", _) => extensions::print(agent),
        _ if agent.catalog::<Command>().get(name).is_some() => call::print(&session.command(name, text).await)?,
        _ => {
            let names = names(agent);
            return Err(Exit::usage(text::unknown("command", &format!("/{name}"), names.iter().map(String::as_str))));
        }
    }
    Ok(Then::Prompt)
}

fn help(agent: &Agent) {
    let mut rows = Vec::new();
    for BuiltIn { name, arguments, purpose } in BUILT_IN {
        rows.push([format!("/{name} {arguments}"), (*purpose).to_owned()]);
    }
    for command in agent.catalog::<Command>().list() {
        rows.push([format!("/{}", command.name()), screen::summary(command.description()).to_owned()]);
    }
    for template in agent.catalog::<Template>().list() {
        let parameters = template.input_schema()["properties"].as_object().into_iter().flatten();
        let parameters: String = parameters.map(|(name, _)| format!(" {}", name.to_uppercase())).collect();
        rows.push([format!("/{}{parameters}", template.name()), screen::summary(template.description()).to_owned()]);
    }
    if !mentions(agent).is_empty() {
        rows.push(["@ADDRESS".to_owned(), "In a message, attach a resource".to_owned()]);
    }
    screen::table(&rows);
    screen::out("\nTab completes. Alt-Enter adds a line. Ctrl-C stops a run. Ctrl-D ends the chat.");
    for line in agent.help_lines() {
        screen::out(line);
    }
}

fn list_tools(agent: &Agent, session: &Session) {
    let active = session.active_tools();
    tools::print(agent.tools().list(), |tool| {
        let is_hidden = tool.locked().is_none() && !active.iter().any(|name| name == tool.name());
        if is_hidden { vec!["not offered".to_owned()] } else { Vec::new() }
    });
}

/// What a session lets the person choose.
#[derive(Clone, Copy)]
enum Setting {
    Mode,
    Model,
    Thinking,
    Profile,
}

impl Setting {
    fn name(self) -> &'static str {
        match self {
            Self::Mode => "mode",
            Self::Model => "model",
            Self::Thinking => "thinking",
            Self::Profile => "profile",
        }
    }

    fn get(self, session: &Session) -> Option<String> {
        match self {
            Self::Mode => Some(session.mode().to_string()),
            Self::Model => session.model(),
            Self::Thinking => session.thinking().map(|level| level.to_string()),
            Self::Profile => session.profile(),
        }
    }

    fn set(self, session: &Session, value: &str) -> helve::Result<()> {
        match self {
            Self::Mode => session.set_mode(value.parse()?),
            Self::Model => session.set_model(value)?,
            Self::Thinking => session.set_thinking(value.parse()?),
            Self::Profile => session.set_profile(value)?,
        }
        Ok(())
    }
}

/// Shows one of the session's settings, after changing it if a value is given.
fn choose(agent: &Agent, session: &Session, setting: Setting, value: &str) -> Outcome {
    if !value.is_empty() {
        setting.set(session, value).map_err(Exit::usage)?;
    }
    screen::out_name(format!("{}: {}", setting.name(), setting.get(session).as_deref().unwrap_or("not set")));
    let choices = following(agent, &[&format!("/{}", setting.name())]);
    if value.is_empty() && !choices.is_empty() {
        screen::out_name(format!("choices: {}", choices.join(", ")));
    }
    Ok(())
}

async fn call_by_hand(agent: &Agent, session: &Session, text: &str) -> Outcome {
    let (name, rest) = text.split_once(char::is_whitespace).map_or((text, ""), |(name, rest)| (name, rest.trim()));
    let tools = agent.tools();
    let schema = tools.get(name).map_or(&Value::Null, ToolDefinition::input_schema);
    let arguments: crate::Arguments = match tools.get(name) {
        Some(tool) if matches!(rest, "--help" | "-h") => {
            parameters::print_help("/call", tool);
            return Ok(());
        }
        _ if rest.starts_with("--") => {
            let words = shlex::split(rest).ok_or_else(|| Exit::usage("a quote is not closed"))?;
            let flags::Words { flags, rest: stray } = flags::split(&words, |_| false);
            if let Some(word) = stray.first() {
                return Err(Exit::usage(format_args!("`{word}` follows no flag; put a value with spaces in quotes")));
            }
            flags::to_arguments(schema, &flags).map_err(Exit::usage)?.into()
        }
        _ => rest.into(),
    };
    call::print(&session.call(name, arguments).await)
}

fn context(agent: &Agent, session: &Session) {
    // Four bytes to a token is the usual rule of thumb; only the provider can count.
    let size = |bytes: usize| format!("about {} tokens", bytes.div_ceil(4));
    let (transcript, tools, active) = (session.transcript(), agent.tools(), session.active_tools());
    let offered = active.iter().filter_map(|name| tools.get(name)).filter(|tool| !tool.is_deferred());
    let tool_bytes = offered.map(|tool| tool.description().len() + tool.input_schema().to_string().len()).sum();
    let model = session.model();
    let window = model.as_ref().and_then(|id| agent.catalog::<Model>().get(id)?.context_window());
    let window = window.map(|tokens| format!(", with a window of {tokens} tokens")).unwrap_or_default();
    let usage = transcript.usage();
    let cost = usage.cost().map(|cost| format!(", costing {cost:.4}")).unwrap_or_default();
    let used = format!("{} tokens in ({} cached), {} out{cost}", usage.input(), usage.cache_read(), usage.output());

    let mut rows = vec![["Session".into(), session.id().into()]];
    rows.push(["Model".into(), format!("{}{window}", model.as_deref().unwrap_or("not set"))]);
    rows.push(["System prompt".into(), size(session.prompt_bytes())]);
    rows.extend(
        agent.core().prompt_sections().iter().map(|(name, text)| [format!("Prompt: {name}"), size(text.len())]),
    );
    rows.push(["Tools".into(), format!("{}, {}", active.len(), size(tool_bytes))]);
    rows.push(["Used".into(), used]);
    rows.extend(transcript.context_rows().iter().map(|(name, value)| [screen::one_line(name), value.clone()]));
    screen::table(&rows);
}
