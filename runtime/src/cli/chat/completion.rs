//! What Tab suggests.

use std::path::Path;
use std::time::Duration;

use helve::__private::Access;
use helve::ToolDefinition;
use helve_core::disk::off_executor;
use helve_core::files::Gate;
use ignore::WalkBuilder;

use super::commands;
use super::session_settings::Setting;
use crate::{Agent, Session};

/// Keys wait while an extension thinks.
const PATIENCE: Duration = Duration::from_secs(3);
const MOST_FILES_LOOKED_AT: usize = 50_000;
const MOST_SUGGESTED: usize = 200;

#[derive(Default)]
pub(super) struct Completions {
    /// Where the text starts that each would replace, up to the cursor.
    pub(super) start: usize,
    pub(super) values: Vec<String>,
}

impl Completions {
    pub(super) async fn of(agent: &Agent, session: &Session, typed: &str) -> Self {
        let mut found = tokio::time::timeout(PATIENCE, suggest(agent, session, typed)).await.unwrap_or_default();
        found.values.truncate(MOST_SUGGESTED);
        found
    }

    /// The only value, or as much as all start with, if that adds to what was typed.
    pub(super) fn certain_part(&self, typed: &str) -> Option<String> {
        let (first, others) = self.values.split_first()?;
        if others.is_empty() {
            return Some(if first.ends_with(['/', ':']) { first.clone() } else { format!("{first} ") });
        }
        let shared = |other: &String| first.bytes().zip(other.bytes()).take_while(|(one, two)| one == two).count();
        let start = &first[..first.floor_char_boundary(others.iter().map(shared).min()?)];
        start.starts_with(&typed[self.start..]).then(|| start.to_owned())
    }
}

async fn suggest(agent: &Agent, session: &Session, typed: &str) -> Completions {
    let word = typed.rsplit(char::is_whitespace).next().unwrap_or_default();
    let start = typed.len() - word.len();
    if let Some(name) = word.strip_prefix('@') {
        let mut names = session.core().complete_address(name).await;
        let (gate, folder, name) = (session.core().context().gate(), agent.working_dir().to_owned(), name.to_owned());
        names.extend(off_executor(move || std::io::Result::Ok(files(&gate, &folder, &name))).await.unwrap_or_default());
        let mention = |name: &String| if name.contains(' ') { format!("@\"{name}\"") } else { format!("@{name}") };
        return Completions { start, values: names.iter().map(mention).collect() };
    }
    let mut values = match typed[..start].split_whitespace().collect::<Vec<_>>().as_slice() {
        _ if !typed.starts_with('/') => Vec::new(),
        [] => commands::names(agent),
        ["/call"] => agent.tools().list().map(|tool| tool.name().to_owned()).collect(),
        ["/call", tool, ..] => agent.tools().get(tool).map(flags_of).unwrap_or_default(),
        [command] if let Some(setting) = Setting::named(&command[1..]) => setting.choices(agent),
        [command, ..] => {
            let text = typed[command.len()..].trim_start();
            let values = session.core().complete_command(&command[1..], text).await;
            return Completions { start: typed.len() - text.len(), values };
        }
    };
    values.retain(|value| value.starts_with(word));
    Completions { start, values }
}

fn flags_of(tool: &ToolDefinition) -> Vec<String> {
    tool.input_schema()["properties"].as_object().into_iter().flatten().map(|(name, _)| format!("--{name}")).collect()
}

/// The paths that start with what was typed, or else the files anywhere whose paths contain it. Nothing that the gate
/// refuses is named.
fn files(gate: &Gate, working: &Path, typed: &str) -> Vec<String> {
    let walk = |from: &str, depth: Option<usize>| {
        let survey = gate.survey();
        let mut walk = WalkBuilder::new(working.join(from));
        walk.max_depth(depth)
            .require_git(false)
            .hidden(!typed[from.len()..].starts_with('.'))
            .sort_by_file_name(Ord::cmp);
        walk.filter_entry(move |entry| survey.admit(entry.path(), Access::Read).is_ok());
        walk.build().flatten().skip(1).take(MOST_FILES_LOOKED_AT).filter_map(|entry| {
            let path = entry.path().strip_prefix(working).unwrap_or(entry.path()).to_str()?;
            let path = path.replace(std::path::MAIN_SEPARATOR, "/");
            Some(if entry.file_type()?.is_dir() { path + "/" } else { path })
        })
    };
    let folder = &typed[..typed.rfind('/').map_or(0, |end| end + 1)];
    let near: Vec<String> =
        walk(folder, Some(1)).filter(|path| path.starts_with(typed.trim_start_matches("./"))).collect();
    if !near.is_empty() {
        return near;
    }
    let wanted = typed.to_lowercase();
    walk("", None)
        .filter(|path| !path.ends_with('/') && path.to_lowercase().contains(&wanted))
        .take(MOST_SUGGESTED)
        .collect()
}
