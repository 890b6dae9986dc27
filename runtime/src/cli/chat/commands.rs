//! Slash commands.

use helve::catalog::{Command, Item, Model, Profile};
use helve::model::Thinking;
use helve::{Mode, ToolDefinition};
use serde_json::Value;

use super::Then;
use super::keyboard::Suggest;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::{approvals, call, extensions, parameters, screen, sessions, tools};
use crate::{Agent, Session};
use helve_core::text;

/// Each command's name, arguments and purpose.
const BUILT_IN: &[(&str, &str, &str)] = &[
    ("help", "", "Show this list"),
    ("tools", "", "List the tools"),
    ("call", "TOOL [JSON | --PARAM VALUE]", "Call a tool by hand"),
    ("mode", "[MODE]", "Show or set how much the agent may do without asking"),
    ("model", "[PROVIDER/MODEL]", "Show or switch the model"),
    ("thinking", "[LEVEL]", "Show or set the thinking level"),
    ("profile", "[NAME]", "Show or switch the profile"),
    ("context", "", "Show what the model is sent, and what it has used"),
    ("compact", "", "Fold older turns into a summary"),
    ("name", "NAME", "Name this session"),
    ("fork", "", "Go on in a copy of this session"),
    ("new", "", "Start a new session"),
    ("resume", "[ID]", "List the sessions, or go to one"),
    ("approvals", "", "List the calls that wait for approval"),
    ("approve", "ID", "Run one of them"),
    ("deny", "ID", "Refuse one of them"),
    ("extensions", "", "List the extensions"),
    ("quit", "", "End the chat"),
];

/// A command's name and the text after it. A line that starts with a path, such as `/etc/hosts`, is a message.
pub(super) fn parse(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix('/')?;
    let (name, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    (!name.contains('/')).then_some((name, text.trim()))
}

pub(in crate::cli) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|command| command.0 == name)
}

/// Whether a command leaves nothing in the session that would be worth keeping.
pub(super) fn only_looks(name: &str) -> bool {
    !matches!(name, "call" | "name") && is_built_in(name)
}

fn ids<T: Item>(agent: &Agent) -> Vec<String> {
    agent.catalog::<T>().list().map(|item| item.id().to_owned()).collect()
}

fn names(agent: &Agent) -> Vec<String> {
    let all = BUILT_IN.iter().map(|(name, ..)| (*name).to_owned()).chain(ids::<Command>(agent));
    all.map(|name| format!("/{name}")).collect()
}

/// The words that may follow these.
fn following(agent: &Agent, words: &[&str]) -> Vec<String> {
    match words {
        [] => names(agent),
        ["/mode"] => Mode::ALL.iter().map(Mode::to_string).collect(),
        ["/thinking"] => Thinking::ALL.iter().map(Thinking::to_string).collect(),
        ["/model"] => ids::<Model>(agent),
        ["/profile"] => ids::<Profile>(agent),
        ["/call"] => ids::<ToolDefinition>(agent),
        ["/call", name, ..] => {
            let tools = agent.tools();
            let properties = tools.get(name).and_then(|tool| tool.input_schema()["properties"].as_object());
            properties.into_iter().flatten().map(|(name, _)| format!("--{name}")).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn suggestions(agent: Agent) -> Suggest {
    Box::new(move |words| following(&agent, words))
}

pub(super) async fn obey(agent: &Agent, session: &Session, name: &str, text: &str) -> Result<Then, Exit> {
    match (name, text) {
        ("help" | "", _) => help(agent),
        ("quit" | "exit", _) => return Ok(Then::Quit),
        ("tools", _) => {
            let active = session.active_tools();
            let is_hidden =
                |tool: &ToolDefinition| tool.locked().is_none() && !active.iter().any(|it| it == tool.name());
            tools::print(agent.tools().list(), |tool| {
                is_hidden(tool).then(|| "not offered".into()).into_iter().collect()
            });
        }
        ("call" | "name" | "approve" | "deny", "") => {
            let arguments = BUILT_IN.iter().find(|command| command.0 == name).map_or("", |command| command.1);
            return Err(Exit::usage(format_args!("write it as /{name} {arguments}")));
        }
        ("call", _) => call_by_hand(agent, session, text).await?,
        ("mode" | "model" | "thinking" | "profile", _) => choose(agent, session, name, text)?,
        ("context", _) => context(agent, session),
        ("compact", _) => {
            screen::set_live(&["Summarising…".to_owned()]);
            session.compact().await?;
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
    let commands = agent.catalog::<Command>();
    let added = commands.list().map(|command| (command.name(), "", tools::summary(command.description())));
    let row = |(name, arguments, purpose): (&str, &str, &str)| [format!("/{name} {arguments}"), purpose.to_owned()];
    screen::table(&BUILT_IN.iter().copied().chain(added).map(row).collect::<Vec<_>>());
    screen::out("\nTab completes. Alt-Enter adds a line. Ctrl-C stops a run. Ctrl-D ends the chat.");
    agent.help_lines().iter().for_each(screen::out);
}

/// Shows one of the session's settings, after changing it if a value is given.
fn choose(agent: &Agent, session: &Session, setting: &str, value: &str) -> Outcome {
    let current = || match setting {
        "mode" => Some(session.mode().to_string()),
        "model" => session.model(),
        "thinking" => session.thinking().map(|level| level.to_string()),
        _ => session.profile(),
    };
    let changed = match setting {
        _ if value.is_empty() => Ok(()),
        "mode" => value.parse().map(|mode| session.set_mode(mode)),
        "model" => session.set_model(value),
        "thinking" => value.parse().map(|level| session.set_thinking(level)),
        _ => session.set_profile(value),
    };
    changed.map_err(Exit::usage)?;
    screen::out(format!("{setting}: {}", current().as_deref().unwrap_or("not set")));
    let choices = following(agent, &[&format!("/{setting}")]);
    if value.is_empty() && !choices.is_empty() {
        screen::out(format!("choices: {}", choices.join(", ")));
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
            let (flags, stray) = parameters::split(&words, |_| false);
            if let Some(word) = stray.first() {
                return Err(Exit::usage(format_args!("`{word}` follows no flag; put a value with spaces in quotes")));
            }
            parameters::to_arguments(schema, &flags).map_err(Exit::usage)?.into()
        }
        _ => rest.into(),
    };
    call::print(&session.call(name, arguments).await)
}

fn context(agent: &Agent, session: &Session) {
    // Four bytes to a token is the usual rule of thumb; only the provider can count.
    let size = |bytes: usize| format!("about {} tokens", bytes.div_ceil(4));
    let (transcript, tools, active) = (session.transcript(), agent.tools(), session.active_tools());
    let offered = active.iter().filter_map(|name| tools.get(name));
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
    rows.extend(transcript.context_rows().iter().map(|(name, value)| [name.clone(), value.clone()]));
    screen::table(&rows);
}
