//! `check`: what is wrong with the agent, and what each dialect does to its schemas.

use helve::ToolDefinition;
use helve::model::Dialect;

use super::exit::{Exit, Outcome};
use super::folder::Untrusted;
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use crate::{Purpose, manual, schema};

pub(super) async fn run(setup: &Setup) -> Outcome {
    // Passing the check without the folder would say nothing about it.
    let agent = setup.open_with(&setup.options, Purpose::Listing, Untrusted::Stop).await?;
    agent.connect_servers().await;
    let (tools, extensions) = (agent.tools(), agent.extensions());
    let (wrong_settings, mut faults) = (super::extensions::problems(&agent), super::catalog::server_problems(&agent));
    for tool in tools.list() {
        print_lowerings(tool);
        faults.extend(schema::faults(tool).iter().map(|fault| format!("tool `{}`: {fault}", tool.name())));
    }
    for declared in setup.host.declared().iter().filter(|declared| !declared.built_in) {
        let problems = manual::problems(declared);
        faults.extend(problems.iter().map(|problem| format!("manual of `{}`: {problem}", declared.name)));
    }
    let (skipped_servers, warnings): (Vec<String>, Vec<String>) =
        agent.warnings().into_iter().partition(|it| crate::plugins::skips_server(it));
    faults.extend(skipped_servers);
    for warning in &warnings {
        screen::line(Stream::Out, &[(Tone::Caution, "warning: "), (Tone::Plain, warning)]);
    }
    for fault in wrong_settings.iter().chain(&faults) {
        screen::line(Stream::Out, &[(Tone::Bad, "fault: "), (Tone::Plain, fault)]);
    }
    let checked = format!("{} and {}", count(tools.list().count(), "tool"), count(extensions.len(), "extension"));
    let verdict = format!("{} in {checked}", count(wrong_settings.len() + faults.len(), "fault"));
    match (wrong_settings.is_empty(), faults.is_empty()) {
        (false, _) => return Err(Exit::usage(verdict)),
        (_, false) => return Err(Exit::failed(verdict)),
        _ => screen::line(Stream::Out, &[(Tone::Good, "ok: "), (Tone::Plain, &verdict)]),
    }
    Ok(())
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
        screen::line(Stream::Out, &[(Tone::Faint, "note: "), (Tone::Plain, &text)]);
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
