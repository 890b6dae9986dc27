//! Answers a reply's calls.

use std::sync::Arc;

use futures_util::StreamExt;
use helve::Output;
use helve::events::ToolProgress;
use helve::model::{Message, ToolCall};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::SessionCore;
use super::plan::Plan;
use crate::Error;
use helve_core::event::{Event, make};
use helve_core::ids;
use helve_core::pipeline::{self, Arguments, CallState, Listener, Scope};
use helve_core::schema::Checker;

impl SessionCore {
    /// Neighbouring concurrent calls run together, any other runs alone, and results keep their order.
    pub(super) async fn answer_calls(
        self: &Arc<Self>,
        plan: &Plan,
        reply: &Message,
        cancel: &CancellationToken,
    ) -> Result<(), Error> {
        let calls: Vec<(ToolCall, bool)> =
            reply.calls().map(|call| (call.clone(), is_concurrent(&plan.scope, call))).collect();
        for together in calls.chunk_by(|(_, this), (_, next)| *this && *next) {
            let answers: Vec<_> = together.iter().map(|(call, _)| self.answer(plan, call, cancel)).collect();
            let mut answers = futures_util::stream::iter(answers).buffered(self.agent().limits.concurrent_calls);
            let mut saved = Ok(());
            while let Some((call, output)) = answers.next().await {
                self.record(self.result_entry(call, &output));
                // Calls under way are seen to their end, but no more start once the log can't be written.
                saved = saved.and(self.flush().await.inspect_err(|_| cancel.cancel()));
            }
            saved?;
        }
        Ok(())
    }

    async fn answer<'a>(
        self: &Arc<Self>,
        plan: &Plan,
        call: &'a ToolCall,
        cancel: &CancellationToken,
    ) -> (&'a ToolCall, Output) {
        let (scope, id) = (plan.scope.clone(), call.id().to_owned());
        (call, self.shown_call(scope, id, call.name(), call.arguments().into(), cancel).await)
    }

    /// A call that the person makes by hand. The model isn't told of it.
    pub(crate) async fn call(self: &Arc<Self>, tool: &str, args: Arguments<'_>) -> Output {
        let _running = self.running.lock().await;
        self.agent().connect_servers_for(tool).await;
        let cancel = self.closed.child_token();
        self.state.lock().cancel = Some(cancel.clone());
        let output = self.shown_call(self.scope(), format!("call_{}", ids::random_id(8)), tool, args, &cancel).await;
        self.poll_outcomes();
        self.flush().await.map_or_else(Output::error, |()| output)
    }

    async fn shown_call(
        self: &Arc<Self>,
        scope: Scope,
        id: String,
        tool: &str,
        args: Arguments<'_>,
        cancel: &CancellationToken,
    ) -> Output {
        let mut shown = args.clone().__parse(&self.agent().limits).unwrap_or_default();
        self.agent().linked.redactor.json(&mut shown);
        let label = scope.view.label(tool, scope.tools.get(tool), &shown);
        self.emit(make::call_start(id.clone(), tool.to_owned(), label, shown));
        let (this, name) = (self.this.clone(), tool.to_owned());
        let listener: Listener = Arc::new(move |event| {
            let Some(this) = this.upgrade() else { return };
            if let Event::Progress { progress, .. } = &event {
                this.observe(|session| ToolProgress::__new(session, name.clone(), progress.clone()));
            }
            this.emit(event);
        });
        let state = CallState::new(scope, Some(id.clone()), Some(listener), Some(cancel.clone()), false);
        let output = Box::pin(pipeline::call(state, tool, args)).await;
        self.emit(make::call_end(id, tool.to_owned(), &output));
        output
    }

    /// Gives this result to each call that has none, so that a history is never left with one open.
    pub(super) fn close_open_calls(&self, output: &Output) {
        let open = self.state.lock().history.open_calls.clone();
        open.iter().for_each(|call| self.record(self.result_entry(call, output)));
    }
}

fn is_concurrent(scope: &Scope, call: &ToolCall) -> bool {
    let judged = scope.tools.get(call.name()).and_then(|tool| {
        if let Some(always) = tool.__fixed_concurrency() {
            return Some(always);
        }
        let mut args: Value = Arguments::from(call.arguments()).__parse(&scope.caller.agent.limits).ok()?;
        let checker = Checker::of(tool).ok()?;
        (checker.coerce(&mut args) || checker.validate(&args).is_ok()).then_some(())?;
        Some(pipeline::may_run_beside_others(tool, &args))
    });
    judged.unwrap_or(false)
}
