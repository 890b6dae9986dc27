//! Reads docs/tutorial.md as the steps that its reader takes.

use anyhow::{Context, Result, bail};

pub enum Step<'a> {
    /// A line after `$ `, and the lines that it prints, in which `…` is any text.
    Run { line: &'a str, prints: Vec<&'a str> },
    /// A block after "Create `PATH`:" or "Replace `PATH`:".
    Write { path: &'a str, text: &'a str },
    /// A block after "Add to `PATH`:".
    Append { path: &'a str, text: &'a str },
    /// The sentence "In `PATH`, change `OLD` to `NEW`."
    Change { path: &'a str, old: &'a str, new: &'a str },
}

/// Fails on a block that is no step, so that none goes untried.
pub fn read(page: &str) -> Result<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    let pieces: Vec<&str> = page.split("```").collect();
    for pair in pieces.chunks(2) {
        let prose = pair[0];
        steps.extend(prose.lines().filter_map(change));
        match pair.get(1).and_then(|block| block.split_once('\n')) {
            Some(("console", text)) => add_commands(text, &mut steps)?,
            Some((_, text)) => steps.push(file_step(prose, text)?),
            None => {}
        }
    }
    Ok(steps)
}

fn change(line: &str) -> Option<Step<'_>> {
    match line.split('`').collect::<Vec<_>>()[..] {
        ["In ", path, ", change ", old, " to ", new, "."] => Some(Step::Change { path, old, new }),
        _ => None,
    }
}

fn add_commands<'a>(block: &'a str, steps: &mut Vec<Step<'a>>) -> Result<()> {
    for line in block.lines() {
        match (line.strip_prefix("$ "), steps.last_mut()) {
            (Some(line), _) => steps.push(Step::Run { line, prints: Vec::new() }),
            (None, Some(Step::Run { prints, .. })) => prints.push(line),
            (None, _) => bail!("no command prints `{line}`"),
        }
    }
    Ok(())
}

fn file_step<'a>(prose: &'a str, text: &'a str) -> Result<Step<'a>> {
    let named = prose.trim_end().strip_suffix("`:").and_then(|start| start.rsplit_once(" `"));
    let (verb, path) = named.with_context(|| format!("no file is named before:\n{text}"))?;
    match verb {
        _ if verb.ends_with("Add to") => Ok(Step::Append { path, text }),
        _ if verb.ends_with("Create") || verb.ends_with("Replace") => Ok(Step::Write { path, text }),
        _ => bail!("it isn't said what to do with `{path}`"),
    }
}
