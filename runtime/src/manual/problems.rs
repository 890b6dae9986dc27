//! What `check` and the testing kit both say of a manual.

use helve::ToolDefinition;
use helve::catalog::{Catalog, Origin};

use crate::plugins;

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
