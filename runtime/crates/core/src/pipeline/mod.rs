//! The one path that every tool call takes, whoever makes it.

mod approval;
mod approver;
mod arguments;
mod context;
mod direct;
mod execute;
mod grants;
mod hooks;
mod nested;
mod pending;
mod state;

use std::sync::Arc;

use helve::__private::{Access, Invocation};
use helve::catalog::{Entry, McpServer, ServerStatus};
use helve::{Failure, Mode, Output, ToolDefinition};
use serde_json::Value;
use tracing::Instrument;

pub use approver::{Answer, ApprovalRequest, Approver, UserInterface};
pub use arguments::Arguments;
pub use context::{Caller, Conversation, Scope, Turn};
pub use direct::CallBuilder;
pub use execute::may_run_beside_others;
pub use grants::Grants;
pub use nested::{Nested, gate_of, state_of};
pub use pending::PendingApproval;
pub use pending::PendingApprovals;
pub use state::{CallState, Listener};

use crate::agent::imported_names;
use crate::schema::Checker;
use crate::text;

/// A result that ends a call before its tool has run.
type Stop = Output;

fn stop(failure: Failure, message: impl std::fmt::Display) -> Stop {
    Output::error(message).with_failure(failure)
}

fn refuse(tool: &str, reason: impl std::fmt::Display) -> Stop {
    stop(Failure::Refused, format_args!("The call to `{tool}` was refused: {reason}"))
}

/// Gives the call's one result. Dropping the future cancels the call.
pub async fn call(call: Arc<CallState>, name: &str, arguments: Arguments<'_>) -> Output {
    let span = tracing::info_span!("call", tool = name, outcome = tracing::field::Empty);
    let steps = steps(&call, name, arguments);
    let result = if span.is_disabled() { steps.await } else { Box::pin(steps.instrument(span.clone())).await };
    let mut output = result.unwrap_or_else(|stopped: Stop| stopped);
    call.agent().linked.redactor.output(&mut output);
    span.record("outcome", output.failure().map_or("ok", Failure::name));
    output
}

// The steps that most calls skip are boxed, which keeps the future of a plain call small.
async fn steps(call: &Arc<CallState>, name: &str, arguments: Arguments<'_>) -> Result<Output, Stop> {
    let scope = &call.scope;
    let entry = look_up(scope, name)?;
    let tool = entry.item();
    let bad = |message: String| stop(Failure::BadArguments, format_args!("`{name}` was not run. {message}"));
    let checker = Checker::of(tool)
        .map_err(|fault| stop(Failure::Failed, format_args!("`{name}` is declared wrongly: {fault}")))?;
    let (args, mut is_valid) = arguments.read(tool, checker, &call.agent().limits).map_err(bad)?;
    let mut invocation = Invocation::new(tool.clone(), args, helve::__private::call(call.clone()));
    let mut hooked = hooks::Hooked::default();
    if hooks::apply_before(scope, name)? {
        hooked = Box::pin(call.unless_cancelled(hooks::before(scope, name, invocation.object()))).await?;
        is_valid = checker.coerce(invocation.object());
    }
    if !is_valid {
        checker.validate(invocation.object()).map_err(|error| bad(error.to_string()))?;
    }
    if let Some(reason) = tool.locked() {
        return Err(refuse(name, reason));
    }
    file_gate(call, tool, &mut invocation)?;
    let mode = mode_gate(scope, tool)?;
    if approval::applies(call, tool, mode, &hooked) {
        Box::pin(call.unless_cancelled(approval::obtain(call, tool, mode, invocation.object(), hooked))).await?;
    }
    if !hooks::apply_after(scope, name) {
        return Ok(execute::run(call, entry, invocation).await);
    }
    let args = invocation.object().as_object().cloned().unwrap_or_default();
    Ok(Box::pin(async { hooks::after(scope, name, args, execute::run(call, entry, invocation).await).await }).await)
}

fn look_up<'a>(scope: &'a Scope, name: &str) -> Result<&'a Entry<ToolDefinition>, Stop> {
    scope.tools.entry(name).ok_or_else(|| stop(Failure::UnknownTool, why_absent(scope, name)))
}

/// Names the server or the extension that would have had the tool, where that can be told.
fn why_absent(scope: &Scope, name: &str) -> String {
    let agent = &scope.caller.agent;
    for server in
        scope.view.servers.list().map(McpServer::name).filter(|it| name.starts_with(&imported_names::prefix(it)))
    {
        if let ServerStatus::Failed(why) = agent.servers.status(server) {
            return format!("There is no tool `{name}`, as the MCP server `{server}` failed: {why}");
        }
    }
    let unknown = text::unknown("tool", name, scope.tools.list().map(ToolDefinition::name));
    let mut message = format!("T{}", &unknown[1..]);
    let slots = agent.slots();
    for (slot, why) in slots.iter().filter_map(|slot| Some((slot, slot.inactive()?))) {
        let extension = &slot.declared.name;
        if slot.declared.tools().iter().any(|tool| tool.name() == name) {
            return format!("`{name}` belongs to `{extension}`, which is inactive: {why}");
        }
        // What it contributes at run time isn't known without an instance.
        if slot.is_enabled() && !matches!(why, crate::agent::Inactive::NotSetUp(_)) {
            message += &format!("\n`{extension}`, which may have it, is inactive: {why}");
        }
    }
    message
}

/// Refuses early, so that nobody is asked to approve what can't run. The gate judges again on opening.
fn file_gate(call: &CallState, tool: &ToolDefinition, invocation: &mut Invocation) -> Result<(), Stop> {
    for (param, access) in tool.__paths() {
        let given = &invocation.object()[param.name];
        let paths = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
        for path in paths.iter().filter_map(Value::as_str) {
            call.gate()
                .check(path.as_ref(), access)
                .map_err(|why| stop(Failure::Refused, format_args!("`{}` was not run. {why}", tool.name())))?;
        }
    }
    Ok(())
}

fn mode_gate(scope: &Scope, tool: &ToolDefinition) -> Result<Mode, Stop> {
    let mode = scope.mode();
    match mode {
        // Settings and transforms can call any tool read-only.
        _ if tool.is_read_only() && tool.__paths().all(|(_, access)| access == Access::Read) => Ok(mode),
        Mode::Plan => Err(refuse(tool.name(), "in plan mode only read-only tools run")),
        _ if scope.caller.read_only => Err(refuse(tool.name(), "this sub-agent may use only read-only tools")),
        _ => Ok(mode),
    }
}
