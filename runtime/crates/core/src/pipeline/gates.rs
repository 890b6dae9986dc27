//! The gates that judge a call by its context and its tool, and those that look at its paths.

use std::path::PathBuf;

use helve::__private::Access;
use helve::catalog::{Entry, McpServer, ServerStatus};
use helve::{Args, Mode, ToolDefinition};
use serde_json::Value;

use super::context::CallContext;
use super::state::CallState;
use super::stop::{Refusal, Stop};
use crate::agent::{Inactive, imported_names};
use crate::text;

/// How deeply calls may be made on behalf of calls, which ends a tool or a workflow that calls itself.
const DEEPEST: usize = 8;

pub(super) fn is_open(call: &CallState) -> Result<(), Refusal> {
    if call.agent().is_closed() {
        return Err(Refusal::AgentClosed);
    }
    // An approved call doesn't need its session to be open: what it does there can travel with its outcome.
    let is_approved = || call.lineage().any(|call| call.context().approved().is_some());
    if call.context().conversation().is_some_and(|session| session.is_closed()) && !is_approved() {
        return Err(Refusal::SessionClosed);
    }
    // Sub-agents have a limit of their own.
    if call.lineage().skip(1).count() > DEEPEST + call.context().depth() {
        return Err(Refusal::NestedTooDeeply(DEEPEST));
    }
    Ok(())
}

/// The tool, if it exists for this caller.
pub(super) fn look_up<'a>(context: &'a CallContext, name: &str) -> Result<&'a Entry<ToolDefinition>, Stop> {
    let entry = context.tools().entry(name);
    // A tool is left out of the lists of a caller who lacks its scopes, and that caller is still told why.
    if let Some(known) = entry.or_else(|| context.view().tools.entry(name)) {
        has_scopes(context, known.item())?;
    }
    entry.ok_or_else(|| Stop::UnknownTool { explanation: why_absent(context, name) })
}

pub(super) fn has_scopes(context: &CallContext, tool: &ToolDefinition) -> Result<(), Refusal> {
    context.missing_scope(tool).map_or(Ok(()), |scope| Err(Refusal::MissingScope(scope.to_owned())))
}

/// Names the server or the extension that would have had the tool, where that can be told.
fn why_absent(context: &CallContext, name: &str) -> String {
    let agent = context.agent();
    let servers = context.view().servers.list().map(McpServer::name);
    for server in servers.filter(|server| name.starts_with(&imported_names::prefix(server))) {
        if let ServerStatus::Failed(why) = agent.servers.status(server) {
            return format!("There is no tool `{name}`, as the MCP server `{server}` failed: {why}");
        }
    }
    let visible = context.tools().list().filter(|tool| context.missing_scope(tool).is_none());
    let unknown = text::unknown("tool", name, visible.map(ToolDefinition::name));
    let mut message = format!("T{}", &unknown[1..]);
    let slots = agent.slots();
    for (slot, why) in slots.iter().filter_map(|slot| Some((slot, slot.inactive()?))) {
        let extension = &slot.declared.name;
        if slot.declared.tools().iter().any(|tool| tool.name() == name) {
            return format!("`{name}` belongs to `{extension}`, which is inactive: {why}");
        }
        // What it contributes at run time isn't known without an instance.
        if slot.is_enabled() && !matches!(why, Inactive::NotSetUp(_)) {
            message += &format!("\n`{extension}`, which may have it, is inactive: {why}");
        }
    }
    message
}

pub(super) fn guards_are_active(context: &CallContext, tool: &str) -> Result<(), Refusal> {
    match context.view().hooks.stand_in_for_tool(tool) {
        Some(stand_in) => Err(Refusal::GuardInactive(stand_in.clone())),
        None => Ok(()),
    }
}

pub(super) fn is_unlocked(tool: &ToolDefinition) -> Result<(), Refusal> {
    tool.locked().map_or(Ok(()), |reason| Err(Refusal::Locked(reason.to_owned())))
}

/// Gives the mode in which the call may go on.
pub(super) fn mode_allows(context: &CallContext, tool: &ToolDefinition) -> Result<Mode, Refusal> {
    let mode = context.mode();
    match mode {
        // Settings and transforms can call any tool read-only.
        _ if tool.is_read_only() && tool.__paths().all(|(_, access)| access == Access::Read) => Ok(mode),
        Mode::Plan => Err(Refusal::PlanMode),
        _ if context.is_read_only() => Err(Refusal::ReadOnlySubAgent),
        _ => Ok(mode),
    }
}

/// A file that a call names.
#[derive(Clone)]
pub(super) struct NamedFile {
    pub(super) given: String,
    /// Where that leads.
    pub(super) target: PathBuf,
}

/// Refuses early, so that nobody is asked to approve what can't run. The gate judges again on opening.
pub(super) async fn files_allowed(
    call: &CallState,
    tool: &ToolDefinition,
    args: &Args,
) -> Result<Vec<NamedFile>, Stop> {
    let mut paths: Vec<(String, Access)> = Vec::new();
    for (name, access) in tool.__paths() {
        let Some(given) = args.get(name) else { continue };
        let all = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
        paths.extend(all.iter().filter_map(Value::as_str).map(|path| (path.to_owned(), access)));
    }
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let gate = call.gate();
    let judged = tokio::task::spawn_blocking(move || {
        let judge =
            |(given, access): (String, Access)| Ok(NamedFile { target: gate.target(given.as_ref(), access)?, given });
        paths.into_iter().map(judge).collect::<std::io::Result<_>>()
    });
    judged.await.unwrap_or_else(|lost| Err(lost.into())).map_err(Stop::PathRefused)
}
