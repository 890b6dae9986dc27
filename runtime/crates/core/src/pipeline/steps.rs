//! The steps of a call, in order.

use std::sync::Arc;

use helve::__private::Invocation;
use helve::catalog::Entry;
use helve::events::{AfterTool, BeforeTool};
use helve::{Args, Output, ToolDefinition};
use tracing::Instrument;

use super::arguments::{Arguments, Read};
use super::defaults::Defaults;
use super::hooks::{self, Hooked};
use super::judging::Judged;
use super::state::CallState;
use super::stop::Stop;
use super::{approval, execute, gates, spans};
use crate::redact::Redacted;
use crate::schema::Checker;

/// Gives the call's one result. Dropping the future cancels the call.
pub fn call<'a>(
    call: Arc<CallState>,
    name: &'a str,
    arguments: Arguments<'a>,
) -> impl Future<Output = Redacted<Output>> + 'a {
    traced(call, name, None, arguments)
}

/// The same for a tool that is in no catalog.
pub(super) fn call_unlisted<'a>(
    call: Arc<CallState>,
    entry: &'a Entry<ToolDefinition>,
    arguments: Arguments<'a>,
) -> impl Future<Output = Redacted<Output>> + 'a {
    traced(call, entry.item().name(), Some(entry), arguments)
}

async fn traced(
    call: Arc<CallState>,
    name: &str,
    unlisted: Option<&Entry<ToolDefinition>>,
    arguments: Arguments<'_>,
) -> Redacted<Output> {
    let span = spans::of_call(&call, name, &arguments);
    let steps = steps(&call, name, unlisted, arguments);
    let result = if span.is_disabled() { steps.await } else { Box::pin(steps.instrument(span.clone())).await };
    let output = call.agent().linked.redactor.redact(result.unwrap_or_else(|stop| stop.into_output(name)));
    if !span.is_disabled() {
        spans::end_call(&span, &call, &output);
    }
    output
}

async fn steps(
    call: &Arc<CallState>,
    name: &str,
    unlisted: Option<&Entry<ToolDefinition>>,
    arguments: Arguments<'_>,
) -> Result<Output, Stop> {
    let context = call.context();
    gates::is_open(call)?;
    let entry = match unlisted {
        Some(entry) => gates::has_scopes(context, entry.item()).map(|()| entry)?,
        None => gates::look_up(context, name)?,
    };
    call.allow_repeating(entry.item());
    let tool = entry.item();
    let checker = Checker::of(tool).map_err(|fault| Stop::DeclaredWrongly { fault: fault.to_string() })?;
    let Read { args, is_valid } = arguments.read(tool, checker, &call.agent().limits).map_err(Stop::bad_arguments)?;
    gates::guards_are_active(context, name)?;
    let invocation = Invocation::new(tool.clone(), args, helve::__private::call(call.clone()));
    if !is_valid || tool.__paths().next().is_some() || has_hooks(call, name) {
        return Box::pin(judged_steps(call, entry, checker, invocation)).await;
    }
    gates::is_unlocked(tool)?;
    if approval::may_apply(call, tool, gates::mode_allows(context, tool)?) {
        return Box::pin(judged_steps(call, entry, checker, invocation)).await;
    }
    Ok(execute::run(call, entry, invocation).await)
}

fn has_hooks(call: &CallState, tool: &str) -> bool {
    let hooks = &call.context().view().hooks;
    hooks.any::<BeforeTool>(Some(tool)) || hooks.any::<AfterTool>(Some(tool))
}

/// For a call whose arguments something has to look at. It is boxed, which keeps the future of any other call small.
async fn judged_steps(
    call: &Arc<CallState>,
    entry: &Entry<ToolDefinition>,
    checker: &Checker,
    mut invocation: Invocation,
) -> Result<Output, Stop> {
    let (context, tool) = (call.context(), entry.item());
    let (name, hooks) = (tool.name(), &context.view().hooks);
    let mut defaults = Defaults::of(tool).map_err(Stop::Panicked)?;
    if let Some(stored) = context.approved().and_then(|approved| approved.defaults.clone()) {
        defaults.of_parameters = stored;
    }
    let mut hooked = Hooked::default();
    if hooks.any::<BeforeTool>(Some(name)) {
        hooked = call.unless_cancelled(hooks::before(call, name, fields(&mut invocation), &defaults)).await?;
        checker.coerce_for(tool, invocation.object());
    }
    checker.validate(invocation.object()).map_err(Stop::bad_arguments)?;
    gates::is_unlocked(tool)?;
    let given = fields(&mut invocation);
    let args = defaults.filled(given);
    let files = gates::files_allowed(call, tool, &args).await?;
    let mode = gates::mode_allows(context, tool)?;
    if hooked.demands_approval || approval::may_apply(call, tool, mode) {
        let judged = Judged { tool, mode, given, args: &args, defaults: &defaults.of_parameters, files, hooked };
        call.unless_cancelled(approval::obtain(call, &judged)).await?;
        // A person may take long, and much can end meanwhile.
        gates::is_open(call)?;
    }
    defaults.apply(given);
    // Nothing says that a tool with a schema of its own applies its defaults, and a hook may have set one on purpose.
    if tool.__params().is_empty() && hooks.any::<BeforeTool>(Some(name)) {
        let filled = args.clone().into();
        if checker.validate(&filled).is_ok() {
            *invocation.object() = filled;
        }
    }
    let output = execute::run(call, entry, invocation).await;
    call.forbid_repeating();
    if hooks.any::<AfterTool>(Some(name)) { hooks::after(call, name, args, output).await } else { Ok(output) }
}

fn fields(invocation: &mut Invocation) -> &mut Args {
    invocation.object().as_object_mut().unwrap_or_else(|| unreachable!("arguments are read as an object"))
}
