//! The check that linked tools have usable and distinct names, before any extension is created.

use std::collections::HashMap;

use super::errors::{LoadError, SourceLine};
use super::linked::Linked;
use super::settings::AgentFiles;

pub(super) fn check(files: &AgentFiles, linked: &Linked) -> Result<(), LoadError> {
    // A tool that says `replaces` may share its name with one that doesn't.
    let mut plain: HashMap<String, SourceLine> = HashMap::new();
    let mut replacing: HashMap<String, SourceLine> = HashMap::new();
    for declared in linked.declared.iter().filter(|declared| !declared.built_in) {
        let policy = files.policy(&declared.name, linked);
        if policy.enabled != Some(true) {
            continue;
        }
        for (spec, file) in declared.tool_specs() {
            let Some(tool) = policy.publishes(spec.name).map(String::from) else { continue };
            let extension = declared.name.clone();
            if tool != spec.name && !helve::__private::is_tool_name(&tool) {
                return Err(LoadError::BadPrefix { extension, tool });
            }
            let seen = if spec.replaces() { &mut replacing } else { &mut plain };
            let second = SourceLine { file, line: spec.line };
            if let Some(first) = seen.insert(tool.clone(), second) {
                return Err(LoadError::SameToolName { extension, tool, first, second });
            }
        }
    }
    Ok(())
}
