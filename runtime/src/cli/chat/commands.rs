//! Slash commands.

use std::io::IsTerminal;

use helve::ToolDefinition;
use helve::catalog::{Command, Resource, Skill, Template};
use helve_core::command_line::flags;
use helve_core::text;
use serde_json::Value;

use super::picker::{Choice, Picker};
use super::recall;
use super::session_settings::{Setting, choose, context, ids};
use crate::cli::exit::{Exit, Outcome};
use crate::cli::run_files::{self, AttachedFile};
use crate::cli::{approvals, call, extensions, parameters, screen, sessions, table, theme, tools};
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
    BuiltIn { name: "deny", arguments: "ID [REASON]", purpose: "Refuse one of them" },
    BuiltIn { name: "extensions", arguments: "", purpose: "List the extensions" },
    BuiltIn { name: "quit", arguments: "", purpose: "End the chat" },
];

/// An extension's command or a template of the same name takes the place of one of these.
const YIELDING: &[BuiltIn] = &[
    BuiltIn { name: "rewind", arguments: "[COUNT]", purpose: "Go on from before one of your messages, in a copy" },
    BuiltIn { name: "attach", arguments: "FILE", purpose: "Send a picture or another file with your next message" },
    BuiltIn { name: "reload", arguments: "", purpose: "Read settings, skills and extensions again" },
];

/// What follows a task.
pub(super) enum Then {
    Prompt,
    /// Go over to the session with this id, or to a new one.
    Switch(Option<String>),
    Pick(Picker),
    Go(Choice),
    Attach(AttachedFile),
    /// The message wasn't sent, for this reason.
    Retype(String, Exit),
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
        let is_own = is_built_in(&self.name) || YIELDING.iter().any(|command| command.name == self.name);
        is_own && !matches!(self.name.as_str(), "call" | "name")
    }

    /// Whether it needn't wait for the run under way.
    pub(super) fn is_urgent(&self) -> bool {
        matches!(self.name.as_str(), "mode" | "quit" | "exit")
    }

    /// The run that it starts, if it names a template or a skill. A command of the same name wins.
    pub(super) fn as_template(&self, agent: &Agent, session: &Session) -> Option<PromptBuilder> {
        let is_command =
            is_built_in(&self.name) || self.name == "exit" || agent.catalog::<Command>().get(&self.name).is_some();
        let is_template = agent.catalog::<Template>().get(&self.name).is_some();
        let is_skill =
            agent.catalog::<Skill>().get(&self.name).is_some() && YIELDING.iter().all(|own| own.name != self.name);
        (!is_command && (is_template || is_skill)).then(|| session.template(&self.name, &self.text))
    }

    pub(super) async fn obey(&self, agent: &Agent, session: &Session) -> Result<Then, Exit> {
        obey(agent, session, &self.name, &self.text).await
    }
}

pub(in crate::cli) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|command| command.name == name)
}

/// The built-in commands that are in force, with those that yield to an extension's.
fn built_in(agent: &Agent) -> impl Iterator<Item = &'static BuiltIn> {
    BUILT_IN.iter().chain(YIELDING.iter().filter(|command| !is_taken(agent, command.name)))
}

fn is_taken(agent: &Agent, name: &str) -> bool {
    agent.catalog::<Command>().get(name).is_some() || agent.catalog::<Template>().get(name).is_some()
}

pub(super) fn names(agent: &Agent) -> Vec<String> {
    let own = built_in(agent).map(|command| command.name.to_owned());
    own.chain(ids::<Command>(agent))
        .chain(ids::<Template>(agent))
        .chain(ids::<Skill>(agent))
        .map(|name| format!("/{name}"))
        .collect()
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
        _ if let Some(setting) = Setting::named(name) => choose(agent, session, setting, text)?,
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
        ("resume", "") if has_editor() => return recall::session_picker(agent, session).await.map(Then::Pick),
        ("resume", "") => sessions::print(agent).await?,
        ("resume", id) => return Ok(agent.transcript(id).await.map(|_| Then::Switch(Some(id.to_owned())))?),
        ("approvals", _) => approvals::print(agent).await?,
        ("approve", id) => approvals::run_pending(agent, id).await?,
        ("deny", _) => {
            let (id, reason) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            approvals::refuse_pending(agent, id, reason).await?;
        }
        ("extensions", _) => extensions::print(agent),
        _ if agent.catalog::<Command>().get(name).is_some() => call::print(&session.command(name, text).await)?,
        ("rewind", "") if has_editor() => return recall::message_picker(session).map(Then::Pick),
        ("rewind", count) => return recall::message_before(session, count).map(Then::Go),
        ("attach", _) => return attach(agent, text).await.map(Then::Attach),
        ("reload", _) => reload(agent).await?,
        _ => {
            let names = names(agent);
            return Err(Exit::usage(text::unknown("command", &format!("/{name}"), names.iter().map(String::as_str))));
        }
    }
    Ok(Then::Prompt)
}

fn has_editor() -> bool {
    screen::with_dock(|_| ()).is_some()
}

/// The person names the file themselves, so it needn't be within the gate. What is piped in may be anyone's text.
async fn attach(agent: &Agent, text: &str) -> Result<AttachedFile, Exit> {
    if !std::io::stdin().is_terminal() {
        return Err(Exit::usage("/attach works only on a terminal; use `run --attach`"));
    }
    if text.is_empty() || text == "-" {
        return Err(Exit::usage("write it as /attach FILE"));
    }
    // A file that is dropped on a terminal comes quoted for a shell.
    let unquoted = shlex::split(text).and_then(|words| <[String; 1]>::try_from(words).ok()).map(|[word]| word);
    let name = unquoted.filter(|_| !agent.working_dir().join(text).exists()).unwrap_or_else(|| text.to_owned());
    let in_home = name.strip_prefix("~/").zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
    run_files::attachment(in_home.unwrap_or_else(|| agent.working_dir().join(name)), agent.limits()).await
}

async fn reload(agent: &Agent) -> Outcome {
    screen::set_live(&["Reloading…".to_owned()]);
    agent.reload(None).await?;
    theme::apply(agent);
    screen::warn_of_each(extensions::problems(agent));
    screen::out("Reloaded.");
    Ok(())
}

fn help(agent: &Agent) {
    let mut rows = Vec::new();
    for BuiltIn { name, arguments, purpose } in built_in(agent) {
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
    if !ids::<Skill>(agent).is_empty() {
        rows.push(["/SKILL [TASK]".to_owned(), "Use a skill".to_owned()]);
    }
    if std::io::stdin().is_terminal() {
        rows.push(["!COMMAND".to_owned(), "Run a command of your own, and tell the model of it".to_owned()]);
        rows.push(["@FILE".to_owned(), "In a message, attach a file or a picture".to_owned()]);
    }
    if !ids::<Resource>(agent).is_empty() {
        rows.push(["@ADDRESS".to_owned(), "In a message, attach a resource".to_owned()]);
    }
    table::print(&rows);
    screen::out(
        "\nTab completes. Alt-Enter adds a line. During a run, Enter steers it and Esc stops it. Ctrl-D ends the chat.",
    );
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
