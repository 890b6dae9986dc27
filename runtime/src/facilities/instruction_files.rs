//! Files such as `AGENTS.md`, from the repository's root down to the working folder.

use std::path::Path;
use std::sync::Arc;

use helve::catalog::{Instruction, Origin};
use helve_core::agent::{AgentCore, Discovered};
use helve_core::disk::read_text;

use crate::plugins::inside;

pub(super) fn add(agent: &AgentCore, names: &[String], found: &mut Discovered) {
    let Some(working) = names.first().and_then(|_| agent.options.working_dir.canonicalize().ok()) else { return };
    let root = working.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&working);
    let folders: Vec<&Path> = working.ancestors().take_while(|folder| folder.starts_with(root)).collect();
    let files = folders.iter().rev().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let mut seen = Vec::new();
    for file in files.filter(|file| file.is_file()) {
        // A cloned repository's link must not put a file from elsewhere into the prompt.
        let read = inside(root, &file).map_err(|why| why.to_string()).and_then(|real| {
            let text =
                read_text(&real, agent.limits.settings_bytes).map_err(|why| format!("{}: {why}", file.display()))?;
            Ok((real, text.replace("\r\n", "\n")))
        });
        match read {
            Ok((real, text)) if seen.contains(&real) || text.trim().is_empty() => {}
            Ok((real, text)) => {
                let name = file.strip_prefix(root).unwrap_or(&file).to_string_lossy();
                let instruction = Instruction::new(format!("From {name}:\n{}", text.trim())).with_key(name);
                found.items.push((Origin::Settings, Arc::new(instruction)));
                seen.push(real);
            }
            Err(why) => found.warnings.push(format!("an instruction file is skipped: {why}")),
        }
    }
}
