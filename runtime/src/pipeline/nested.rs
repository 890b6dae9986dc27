//! What built-in tools can do on behalf of the call that they serve.

use helve::{Call, Output};
use serde_json::Value;

use super::{CallState, Scope};
use crate::files::Gate;

/// How deeply calls may be made on behalf of calls, which ends a workflow that calls itself.
const DEEPEST: usize = 8;

pub(crate) fn state_of(call: &Call) -> &CallState {
    helve::__private::call_host(call).downcast_ref().unwrap_or_else(|| unreachable!("only the pipeline makes calls"))
}

pub(crate) fn gate_of(call: &Call) -> Gate {
    state_of(call).gate()
}

/// Makes a call with the participant, mode and approver of another.
pub(crate) async fn call_from(call: &Call, tool: &str, args: Value) -> Output {
    let parent = state_of(call);
    if parent.lineage().count() > DEEPEST {
        return Output::error(format_args!("calls are nested more than {DEEPEST} deep; does a workflow call itself?"));
    }
    let scope = parent.nested_scope();
    // What a model isn't offered is still there for workflows; what was taken from it is not.
    let tools = scope
        .shaped_tools()
        .__filtered(|entry| !entry.item().offered() || scope.tools.get(entry.item().name()).is_some());
    let nested = CallState::new(Scope { tools: tools.into(), ..scope }, None, None, None, false);
    Box::pin(super::call(nested, tool, args.into())).await
}

/// Runs a prompt in a session of its own, with the rights of a call.
pub(crate) async fn prompt_from(call: &Call, prompt: &str) -> helve::Result<String> {
    let scope = state_of(call).nested_scope();
    (scope.caller.spawn)(scope, None, prompt.to_owned()).await
}
