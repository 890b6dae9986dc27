//! A call in the protocol's terms.

use agent_client_protocol::v1::schema::{self, ToolCall, ToolCallContent, ToolCallLocation, ToolKind};
use helve::__private::Access;
use helve::{Diff, Need, ToolDefinition};
use helve_core::text::printable;
use serde_json::Value;

use crate::Agent;

/// An editor shows a call in a small card.
const LONGEST_TEXT: usize = 50_000;

pub(super) fn started(agent: &Agent, id: &str, tool: &str, label: &str, args: &Value) -> ToolCall {
    let tools = agent.core().view().registered_tools.clone();
    let definition = tools.get(tool);
    let paths = definition.into_iter().flat_map(ToolDefinition::__paths);
    let paths = paths.filter_map(|(parameter, _)| args.get(parameter)?.as_str());
    ToolCall::new(id.to_owned(), printable(label))
        .kind(definition.map_or(ToolKind::Other, kind_of))
        .locations(paths.map(|path| ToolCallLocation::new(agent.working_dir().join(path))).collect())
        .raw_input(args.clone())
}

/// Told from what the tool declares.
fn kind_of(tool: &ToolDefinition) -> ToolKind {
    let has_path = |wanted: Access| tool.__paths().any(|(_, access)| access == wanted);
    match tool.name() {
        "glob" | "grep" | "find_tools" => ToolKind::Search,
        _ if has_path(Access::Write) => ToolKind::Edit,
        _ if tool.is_destructive() => ToolKind::Delete,
        _ if !tool.is_read_only() && tool.needs().iter().any(|need| matches!(need, Need::Program(_))) => {
            ToolKind::Execute
        }
        _ if !tool.is_read_only() => ToolKind::Other,
        _ if tool.open_world_hint() == Some(true) => ToolKind::Fetch,
        _ if tool.is_self_asking() => ToolKind::Think,
        _ => ToolKind::Read,
    }
}

/// Fenced, or the editor would take what a file or a program wrote for Markdown.
pub(super) fn text(text: &str) -> ToolCallContent {
    let start = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let cut = if start.len() < text.len() { "\n…" } else { "" };
    let longest_run = start.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}{cut}\n{fence}", printable(start).trim_end()).into()
}

pub(super) fn diffs(agent: &Agent, diffs: &[Diff]) -> Vec<ToolCallContent> {
    let content = |diff: &Diff| {
        let changed = schema::Diff::new(agent.working_dir().join(diff.path()), printable(diff.new_text()));
        changed.old_text(diff.old_text().map(|old| printable(old).into_owned())).into()
    };
    diffs.iter().map(content).collect()
}

/// The changes that a call made, or else what it said.
pub(super) fn result(agent: &Agent, said: &str, changes: &[Diff]) -> Vec<ToolCallContent> {
    if changes.is_empty() { vec![text(said)] } else { diffs(agent, changes) }
}
