//! Whether an embedded manual is whole, and agrees with the code.

use helve::ToolDefinition;
use helve::catalog::{Catalog, Origin};
use helve_core::agent::Declared;

use super::readme::Readme;
use super::tables::{Table, Tables};
use crate::plugins;

/// What is wrong with an extension's embedded manual. One without a manual has nothing to be wrong.
pub(crate) fn problems(declared: &Declared) -> Vec<String> {
    if declared.manual.is_none() {
        return Vec::new();
    }
    let Some(text) = declared.manual_file("README.md") else {
        return vec!["manual/README.md is missing, or isn't UTF-8".into()];
    };
    let readme = Readme::new(text);
    let mut problems = readme.gaps();
    // The README may also cover other extensions of the package, and tools that these settings don't
    // contribute. So rows may be spare here, but not missing.
    for Table { name: table, text } in Tables::of(declared, &[]).all {
        if readme.lacks_rows(table, &text) {
            problems.push(format!("manual/README.md: the {table} table is stale; {}", mend_hint(declared.package)));
        }
    }
    problems.extend(declared.manual_file("SKILL.md").and_then(skill_problem));
    problems
}

/// Why this `SKILL.md` would not load.
pub(crate) fn skill_problem(text: &str) -> Option<String> {
    plugins::parse_skill(text).err().map(|reason| format!("manual/SKILL.md: {reason}"))
}

/// How to bring a package's tables up to date.
pub(crate) fn mend_hint(package: &str) -> String {
    format!("mend it in that package's folder with: HELVE_UPDATE_MANUAL=1 cargo test -p {package} manual")
}

/// The tools that an extension added to a running agent's catalog.
pub(crate) fn tools_from(extension: &str, tools: &Catalog<ToolDefinition>) -> Vec<ToolDefinition> {
    let origin = Origin::Extension(extension.into());
    tools.entries().filter(|entry| *entry.origin() == origin).map(|entry| ToolDefinition::clone(entry.item())).collect()
}
