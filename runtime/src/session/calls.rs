//! Answers a reply's calls.

use std::sync::Arc;

use futures_util::StreamExt;
use helve::events::ToolProgress;
use helve::model::{Message, ToolCall, ToolChoice};
use helve::{Failure, Output};
use helve_core::event::{Event, make};
use helve_core::ids;
use helve_core::pipeline::{self, Arguments, CallContext, CallOptions, CallState, Listener};
use helve_core::schema::Checker;
use tokio_util::sync::CancellationToken;

use super::core::SessionCore;
use super::deferred;
use super::driver::Phase;
use super::plan::Plan;
use crate::Error;

/// One of a reply's calls.
struct Requested<'a> {
    call: &'a ToolCall,
    is_concurrent: bool,
}

impl SessionCore {
    /// Neighbouring concurrent calls run together, any other runs alone, and results keep their order.
    pub(super) async fn answer_calls(
        self: &Arc<Self>,
        plan: &Plan,
        reply: &Message,
        cancel: &CancellationToken,
    ) -> Result<(), Error> {
        let calls: Vec<Requested<'_>> = reply
            .calls()
            .map(|call| Requested {
                call,
                is_concurrent: is_concurrent(plan, &deferred::unwrapped(call, plan.context.tools())),
            })
            .collect();
        for together in calls.chunk_by(|this, next| this.is_concurrent && next.is_concurrent) {
            let answers: Vec<_> = together.iter().map(|requested| self.answer(plan, requested.call, cancel)).collect();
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
        if let Some(output) = plan.output.as_ref().and_then(|output| output.result_of(call, &self.agent().limits)) {
            return (call, output);
        }
        // Not every server holds its model to this.
        if *plan.request.tool_choice() == ToolChoice::None {
            return (call, Output::error("No tool may be called in this run.").with_failure(Failure::Refused));
        }
        let (context, id) = (plan.context.clone(), call.id().to_owned());
        let meant = deferred::unwrapped(call, plan.context.tools());
        (call, self.shown_call(context, id, meant.name(), plan.arguments_of(&meant), cancel).await)
    }

    /// A call that the person makes by hand. The model isn't told of it. Dropping the future cancels it.
    pub(crate) async fn call(self: &Arc<Self>, tool: &str, args: Arguments<'_>) -> Output {
        let (this, tool, args) = (self.clone(), tool.to_owned(), args.__into_owned());
        let cancel = self.driver.closing().child_token();
        let _cancel_on_drop = cancel.clone().drop_guard();
        let called = self.driver.submit(Phase::Calling, async move {
            if let Err(closed) = this.require_open() {
                return Ok(Output::error(closed).with_failure(Failure::Refused));
            }
            this.guards_held()?;
            this.driver.stop_by(&cancel);
            this.agent().connect_servers_for(&tool).await;
            let id = format!("call_{}", ids::random_id(8));
            let output = this.shown_call(this.context(), id, &tool, args, &cancel).await;
            this.flush().await?;
            this.guards_held()?;
            Ok(output)
        });
        called.await.unwrap_or_else(Output::error)
    }

    async fn shown_call(
        self: &Arc<Self>,
        context: CallContext,
        id: String,
        tool: &str,
        args: Arguments<'_>,
        cancel: &CancellationToken,
    ) -> Output {
        let parsed = args.clone().__parse(&self.agent().limits).unwrap_or_default();
        // Redacted before the label shortens values, or half a secret could show.
        let shown = self.agent().linked.redactor.redact(parsed).into_inner();
        let label = context.view().label(tool, context.tools().get(tool), &shown);
        self.emit(make::call_start(id.clone(), tool.to_owned(), label, shown));
        let listener = Some(self.listener_for(tool));
        let options =
            CallOptions { id: Some(id.clone()), listener, cancel: Some(cancel.clone()), ..CallOptions::default() };
        let output = Box::pin(pipeline::call(CallState::new(context, options), tool, args)).await;
        self.emit(make::call_end(id, tool.to_owned(), &output));
        output.into_inner()
    }

    fn listener_for(self: &Arc<Self>, tool: &str) -> Listener {
        let (this, tool) = (Arc::downgrade(self), tool.to_owned());
        Arc::new(move |event| {
            let Some(this) = this.upgrade() else { return };
            if let Event::Progress { progress, .. } = &*event {
                this.observe(|session| ToolProgress::__new(session, tool.clone(), progress.clone()));
            }
            this.events.send(event);
        })
    }

    /// Gives this result to each call that has none, so that a history is never left with one open.
    pub(super) fn close_open_calls(&self, output: &Output) {
        let open = self.history.lock().open_calls.clone();
        for call in &open {
            self.record(self.result_entry(call, output));
        }
    }
}

fn is_concurrent(plan: &Plan, call: &ToolCall) -> bool {
    let Some(tool) = plan.context.tools().get(call.name()) else { return false };
    if let Some(always) = tool.__fixed_concurrency() {
        return always;
    }
    let Ok(checker) = Checker::of(tool) else { return false };
    let Ok(mut args) = plan.arguments_of(call).__read_as_object(checker, &plan.context.agent().limits) else {
        return false;
    };
    checker.coerce_for(tool, &mut args) && pipeline::may_run_beside_others(tool, &args)
}
