//! `check`: what is wrong with the agent, and what each dialect does to its schemas.

use helve::catalog::{Command, Template};
use helve::model::Dialect;
use helve::{Need, ToolDefinition};
use helve_core::{schema, text};

use super::exit::{Exit, Outcome};
use super::folder::Untrusted;
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use super::{catalog, chat, extensions, model_check};
use crate::{Agent, Purpose, manual};

pub(super) async fn run(setup: &Setup) -> Outcome {
    // Passing the check without the folder would say nothing about it.
    let agent = setup.open_with(&setup.options, Purpose::Listing, Untrusted::Stop).await?;
    agent.connect_servers().await;
    let tools = agent.tools();
    let wrong_settings = extensions::problems(&agent);
    let mut faults = catalog::server_problems(&agent);
    for tool in tools.list() {
        print_lowerings(tool);
        print_ungated_paths(tool);
        faults.extend(schema::faults(tool).iter().map(|fault| format!("tool `{}`: {fault}", tool.name())));
    }
    let view = agent.core().view();
    for reader in view.readers() {
        faults.extend(schema::faults(reader).iter().map(|fault| format!("`{}`: {fault}", reader.name())));
    }
    for declared in agent.core().declared().iter().filter(|declared| !declared.built_in) {
        let problems = manual::problems(declared);
        faults.extend(problems.iter().map(|problem| format!("manual of `{}`: {problem}", declared.name)));
    }
    faults.extend(unknown_secrets(&agent));
    faults.extend(hidden_commands(&agent));
    if setup.options.model.is_some() {
        faults.extend(model_check::run(&agent).await?);
    }
    let skipped_servers = agent.core().skipped_servers();
    let mut warnings = agent.warnings();
    warnings.retain(|warning| !skipped_servers.contains(warning));
    faults.extend(skipped_servers);
    warnings.extend(idle_hooks(&agent));
    warnings.extend(idle_rules(&agent));
    warnings.extend(hidden_templates(&agent));
    warnings.extend(model_check::unknown_fallbacks(&agent));
    for name in setup.host.redactor().left_alone() {
        let text = format!("the value of `{name}` is not redacted, as it is a short plain word");
        screen::line(Stream::Out, &[Tone::Faint.name("note: "), Tone::Plain.text(&text)]);
    }
    for warning in &warnings {
        screen::line(Stream::Out, &[Tone::Caution.name("warning: "), Tone::Plain.text(warning)]);
    }
    for fault in wrong_settings.iter().chain(&faults) {
        screen::line(Stream::Out, &[Tone::Bad.name("fault: "), Tone::Plain.text(fault)]);
    }
    let checked =
        format!("{} and {}", count(tools.list().count(), "tool"), count(agent.extensions().len(), "extension"));
    let verdict = format!("{} in {checked}", count(wrong_settings.len() + faults.len(), "fault"));
    if !wrong_settings.is_empty() {
        return Err(Exit::usage(verdict));
    }
    if !faults.is_empty() {
        return Err(Exit::failed(verdict));
    }
    screen::line(Stream::Out, &[Tone::Good.name("ok: "), Tone::Plain.name(&verdict)]);
    Ok(())
}

/// Tools that need a secret which their extension doesn't have, and so stay locked for ever.
fn unknown_secrets(agent: &Agent) -> Vec<String> {
    let mut faults = Vec::new();
    for declared in agent.core().declared() {
        let schema = declared.secrets_schema();
        if schema["additionalProperties"].is_object() {
            continue;
        }
        let keys = extensions::secret_keys(&schema);
        for tool in declared.tools() {
            for need in tool.needs() {
                if let Need::Secret(key) = need
                    && !keys.contains(&key.as_str())
                {
                    let unknown = text::unknown("secret", key, keys.clone());
                    faults.push(format!("tool `{}`: in `needs`, {unknown}", tool.name()));
                }
            }
        }
    }
    faults
}

fn hidden_commands(agent: &Agent) -> Vec<String> {
    let commands = agent.catalog::<Command>();
    let hidden = commands.list().map(Command::name).filter(|name| chat::is_built_in(name));
    hidden.map(|name| format!("command `/{name}`: `chat` has its own of that name; rename it")).collect()
}

/// Only a warning, as MCP clients still get them.
fn hidden_templates(agent: &Agent) -> Vec<String> {
    let (templates, commands) = (agent.catalog::<Template>(), agent.catalog::<Command>());
    let hidden = templates.list().map(Template::name);
    let hidden = hidden.filter(|name| chat::is_built_in(name) || commands.get(name).is_some());
    hidden.map(|name| format!("template `{name}` can't be typed in `chat`, which has a command of that name")).collect()
}

/// Only a warning, as the tool may come with other settings. A guard with a misspelt name guards nothing.
fn idle_hooks(agent: &Agent) -> Vec<String> {
    let view = agent.core().view();
    let tools: Vec<&str> =
        view.tools.list().chain(view.registered_tools.list()).chain(view.readers()).map(ToolDefinition::name).collect();
    let say = |(extension, pattern): (&str, &str)| {
        let unknown = text::unknown("tool", pattern, view.tools.list().map(ToolDefinition::name));
        format!("a hook of `{extension}` never runs, as {unknown}")
    };
    view.hooks.idle(&tools).into_iter().map(say).collect()
}

/// Only a warning, for the same reason. A misspelt rule denies nothing.
fn idle_rules(agent: &Agent) -> Vec<String> {
    let view = agent.core().view();
    let tools: Vec<&ToolDefinition> =
        view.tools.list().chain(view.registered_tools.list()).chain(view.readers()).collect();
    let has_items = |tool: &ToolDefinition| {
        tool.approval().is_some_and(helve::Approval::__has_covers) || tool.__paths().next().is_some()
    };
    let mut warnings = Vec::new();
    for rule in view.settings.agent.permissions.rules() {
        let mut named = tools.iter().filter(|tool| rule.names(tool.name())).peekable();
        if named.peek().is_none() {
            let unknown = text::unknown("tool", rule.tool(), view.tools.list().map(ToolDefinition::name));
            warnings.push(format!("the rule `{rule}` in `permissions` never applies, as {unknown}"));
        } else if rule.is_about_items() && !named.any(|tool| has_items(tool)) {
            warnings.push(format!(
                "the rule `{rule}` in `permissions` has a pattern, but its tool has no `covers` or path"
            ));
        }
    }
    warnings
}

/// Prints each of the tool's notes once, with the dialects that it holds for.
fn print_lowerings(tool: &ToolDefinition) {
    let mut notes: Vec<(String, Vec<&str>)> = Vec::new();
    for dialect in Dialect::ALL {
        for note in schema::lower(tool.input_schema(), *dialect).notes {
            match notes.iter_mut().find(|(known, _)| *known == note) {
                Some((_, dialects)) => dialects.push(dialect.name()),
                None => notes.push((note, vec![dialect.name()])),
            }
        }
    }
    for (note, dialects) in notes {
        let text = format!("tool `{}` under {}: {note}", tool.name(), dialects.join(", "));
        screen::line(Stream::Out, &[Tone::Faint.name("note: "), Tone::Plain.text(&text)]);
    }
}

/// Only a note, as the tool may never open the path.
fn print_ungated_paths(tool: &ToolDefinition) {
    // A type's name is meant for diagnostics, and shows a path inside any wrapper.
    let plain_paths = tool.__params().iter().filter(|param| (param.kind.facts)().name.contains("std::path::Path"));
    for param in plain_paths.filter(|param| param.kind.access.is_none()) {
        let advice = "take a `ReadPath` or a `WritePath` if the tool opens it";
        let text =
            format!("tool `{}`: `{}` is a plain path, which skips the file gate; {advice}", tool.name(), param.name);
        screen::line(Stream::Out, &[Tone::Faint.name("note: "), Tone::Plain.text(&text)]);
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
