//! Finds the agent's folder, and keeps one that was merely found out of use until it is trusted.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(super) use helve_core::command_line::program::name as program_name;

use super::exit::{Exit, Outcome};
use super::options::Options;
use super::screen::{self, Stream, Tone};
use super::{person, stdin};
use crate::facilities::SHARED_SKILLS;
use crate::{Host, trust};

pub(super) const LOCAL: &str = ".helve";

/// A project's folder is committed for its settings, and would bring its secrets and conversations along.
const NOT_FOR_GIT: &str = "\
# Secrets, conversations and other state. Settings and extensions may be committed.
secrets.json
/approvals/
/data/
/extensions/.checkouts/
/grants/
/history
/inbox/
/last-sessions/
/listings/
/locks/
/logins/
/sessions/
/shared/
/spent-approvals-1/
/staging/
";

/// What to do about a `./.helve` that isn't trusted.
#[derive(Clone, Copy)]
pub(super) enum Untrusted {
    Skip,
    Ask,
    Stop,
}

pub(super) async fn choose(
    host: &Host,
    options: &Options,
    working: &Path,
    untrusted: Untrusted,
) -> Result<PathBuf, Exit> {
    if let Some(named) = &options.agent {
        return Ok(named.clone());
    }
    if !working.join(LOCAL).is_dir() {
        return users_own();
    }
    let found = std::path::absolute(working.join(LOCAL))?;
    let commands = host.configured_commands(&found, &options.dropped_in);
    let trusted = trust::is_trusted(&found, &commands).unwrap_or_else(|error| {
        screen::warn(format!("whether {} is trusted couldn't be found out: {error}", found.display()));
        false
    });
    if trusted {
        return Ok(found);
    }
    let problem = format!("{} is not trusted, or has changed since it was", found.display());
    let remedy = format!("look it over, then run `{} trust`", program_name());
    match untrusted {
        Untrusted::Ask if person::is_present() => {
            screen::warn(format!(
                "{problem}. It can start programs, allow calls, and send your keys and files elsewhere."
            ));
            show_commands(Stream::Err, &commands);
            if stdin::read_line("Trust it? [y/N] ").await.is_some_and(|answer| person::is_yes(&answer)) {
                return record(&found, &commands).map(|()| found);
            }
            screen::note("Going on without it.");
        }
        Untrusted::Skip => screen::warn(format!("{problem}, so it is left out; {remedy}")),
        Untrusted::Ask | Untrusted::Stop => {
            return Err(Exit::usage(format_args!("{problem}; {remedy}, or name a folder with --agent")));
        }
    }
    users_own()
}

fn users_own() -> Result<PathBuf, Exit> {
    let data = dirs::data_dir().ok_or_else(|| Exit::usage("you have no data folder; name a folder with --agent"))?;
    Ok(data.join(program_name()))
}

pub(super) fn trust(host: &Host, options: &Options) -> Outcome {
    let folder = std::path::absolute(options.agent.as_deref().unwrap_or(Path::new(LOCAL)))?;
    let skills = std::path::absolute(SHARED_SKILLS)?;
    let has_skills = options.agent.is_none() && skills.is_dir();
    if has_skills {
        record(&skills, &[])?;
        screen::out_name(format!("Trusted {}.", skills.display()));
    }
    if !folder.is_dir() {
        let missing = format_args!("there is no folder {} to trust", folder.display());
        return if has_skills { Ok(()) } else { Err(Exit::usage(missing)) };
    }
    let commands = host.configured_commands(&folder, &options.dropped_in);
    record(&folder, &commands)?;
    screen::out_name(format!("Trusted {}.", folder.display()));
    show_commands(Stream::Out, &commands);
    Ok(())
}

/// After a change that the person asked for, to a folder that was trusted before it.
pub(super) fn keep_trusted(host: &Host, options: &Options, folder: &Path) -> Outcome {
    if options.agent.is_some() || !folder.ends_with(LOCAL) {
        return Ok(());
    }
    record(folder, &host.configured_commands(folder, &options.dropped_in))
}

fn record(folder: &Path, commands: &[String]) -> Outcome {
    if folder.ends_with(LOCAL) {
        // One that is there already is the person's, and a folder that can't be written gets nothing to ignore.
        let _ = File::create_new(folder.join(".gitignore")).and_then(|mut file| file.write_all(NOT_FOR_GIT.as_bytes()));
    }
    trust::record(folder, commands).map_err(|error| Exit::failed(format_args!("trust couldn't be recorded: {error}")))
}

fn show_commands(stream: Stream, commands: &[String]) {
    for command in commands {
        screen::line(stream, &[Tone::Faint.name("  it names "), Tone::Plain.text(&screen::one_line(command))]);
    }
}
