//! What built-in tools can do on behalf of the call that they serve.

use std::sync::Arc;

use helve::catalog::Catalog;
use helve::{Call, Output, ToolDefinition};
use serde_json::Value;

use super::{CallState, Scope};
use crate::files::Gate;

/// How deeply calls may be made on behalf of calls, which ends a workflow that calls itself.
const DEEPEST: usize = 8;

pub fn state_of(call: &Call) -> &CallState {
    helve::__private::call_host(call).downcast_ref().unwrap_or_else(|| unreachable!("only the pipeline makes calls"))
}

pub fn gate_of(call: &Call) -> Gate {
    state_of(call).gate()
}

/// Acts with the participant, mode and approver of a call.
pub struct Nested {
    scope: Scope,
    /// What a model isn't offered is still there for workflows; what was taken from it is not.
    callable: Arc<Catalog<ToolDefinition>>,
}

impl Nested {
    pub fn of(call: &Call) -> Result<Self, String> {
        let parent = state_of(call);
        if parent.lineage().count() > DEEPEST {
            return Err(format!("calls are nested more than {DEEPEST} deep; does a workflow call itself?"));
        }
        let scope = parent.nested_scope();
        let is_callable = |tool: &ToolDefinition| !tool.is_offered() || scope.tools.get(tool.name()).is_some();
        Ok(Self { callable: Arc::new(scope.shaped_tools().__filtered(|entry| is_callable(entry.item()))), scope })
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub async fn call(&self, tool: &str, args: Value) -> Output {
        let scope = Scope { tools: self.callable.clone(), ..self.scope.clone() };
        Box::pin(super::call(CallState::new(scope, None, None, None, false), tool, args.into())).await
    }

    /// Runs a prompt in a session of its own.
    pub async fn prompt(&self, prompt: &str) -> helve::Result<String> {
        (self.scope.caller.spawn)(self.scope.clone(), None, prompt.to_owned()).await
    }
}
