//! What `@` and `!` make of a line that is typed at a terminal.

use std::path::Path;

use helve::{Program, Timing};
use helve_core::address;
use helve_core::text::printable;

use crate::cli::exit::{Exit, Outcome};
use crate::cli::run_files::AttachedFile;
use crate::cli::screen;
use crate::{Agent, Session};

/// What may stand between a mention and the next space without being part of it.
const PUNCTUATION: [char; 9] = ['.', ',', ';', ':', '!', '?', ')', '"', '\''];
/// How much of each of a command's output streams the model is told.
const TOLD_BYTES: usize = 15_000;

/// What follows each `@` that starts a word. A name with spaces is written `@"my notes.txt"`.
pub(super) fn mentions(line: &str) -> Vec<&str> {
    let starts_word = |place: usize| {
        line[..place].chars().next_back().is_none_or(|before| before.is_whitespace() || "(\"'".contains(before))
    };
    let name_at = |place: usize| {
        let rest = &line[place + 1..];
        let rest = &rest[..rest.floor_char_boundary(4096)];
        let quoted = rest.strip_prefix('"').and_then(|inside| inside.split_once('"')).map(|(name, _)| name);
        quoted
            .unwrap_or_else(|| rest.split(char::is_whitespace).next().unwrap_or_default().trim_end_matches(PUNCTUATION))
    };
    let places = line.match_indices('@').map(|(place, _)| place).filter(|place| starts_word(*place));
    places.map(name_at).filter(|name| !name.is_empty()).collect()
}

/// The files that a line mentions, read through the gate. A word that names no file stays a word.
pub(super) async fn mentioned_files(agent: &Agent, session: &Session, line: &str) -> Result<Vec<AttachedFile>, Exit> {
    let resources = agent.core().view().resources.clone();
    let mut files: Vec<AttachedFile> = Vec::new();
    for name in mentions(line) {
        let is_new_file = files.iter().all(|file| file.name != name) && agent.working_dir().join(name).is_file();
        if is_new_file && address::resolve(&resources, name).is_none() {
            let bytes = session.read_file(Path::new(name)).await.map_err(Exit::usage)?;
            files.push(AttachedFile::of(name.to_owned(), bytes)?);
        }
    }
    Ok(files)
}

/// Runs the person's own command, and tells the model of it with their next message.
pub(super) async fn run_command(session: &Session, command: &str) -> Outcome {
    if command.is_empty() {
        return Err(Exit::usage("write it as !COMMAND"));
    }
    let shell = match std::env::var_os("SHELL") {
        _ if cfg!(windows) => Program::new("cmd").args(["/C"]),
        shell => Program::new(shell.unwrap_or_else(|| "sh".into())).args(["-c"]),
    };
    screen::set_live(&[format!("$ {command}")]);
    let program = shell.args([command]).output_limit(TOLD_BYTES).on_line(|line| screen::out(format!("│ {line}")));
    let ended = session.run_program(program).await.map_err(Exit::failed)?;
    let cut = if ended.stdout_omitted() + ended.stderr_omitted() > 0 { "[the start is left out]\n" } else { "" };
    let told = format!("$ {command}\n{cut}{}{}[{}]", ended.stdout(), ended.stderr(), ended.status());
    session.send_custom("the user's shell", printable(&told), Timing::NextTurn);
    if !ended.status().success() {
        screen::note(format!("[{}]", ended.status()));
    }
    Ok(())
}
