//! Answers a reply's calls, and fits each result to what a model should see.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use helve::events::ToolProgress;
use helve::model::{Message, Part, Role, ToolCall, ToolResult};
use helve::{Content, Failure, Output};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::SessionCore;
use super::log::Entry;
use super::plan::Plan;
use crate::agent::PAGING_TOOL;
use crate::event::Event;
use crate::pipeline::{self, Arguments, CallState, Listener, Scope};
use crate::schema::Checker;
use crate::{Error, Limits, text};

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
        (
            call,
            self.shown_call(plan.scope.clone(), call.id().to_owned(), call.name(), call.arguments().into(), cancel)
                .await,
        )
    }

    /// A call that the person makes by hand. The model isn't told of it.
    pub(crate) async fn call(self: &Arc<Self>, tool: &str, args: Arguments<'_>) -> Output {
        let _running = self.running.lock().await;
        self.agent().connect_server_of(tool).await;
        let cancel = self.closed.child_token();
        self.state.lock().cancel = Some(cancel.clone());
        let output = self.shown_call(self.scope(), format!("call_{}", text::random_id(8)), tool, args, &cancel).await;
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
        let mut shown = args.clone().parse(&self.agent().limits).unwrap_or_default();
        self.agent().linked.redactor.json(&mut shown);
        self.emit(Event::CallStart {
            id: id.clone(),
            tool: tool.to_owned(),
            label: scope.view.label(tool, scope.tools.get(tool), &shown),
            args: shown,
        });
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
        self.emit(Event::CallEnd { id, tool: tool.to_owned(), text: output.to_text(), failure: output.failure() });
        output
    }

    /// Gives this result to each call that has none, so that a history is never left with one open.
    pub(super) fn close_open_calls(&self, output: &Output) {
        let open = self.state.lock().history.open_calls.clone();
        open.iter().for_each(|call| self.record(self.result_entry(call, output)));
    }

    fn result_entry(&self, call: &ToolCall, output: &Output) -> Entry {
        let all = output.to_text();
        let is_page = call.name() == PAGING_TOOL && output.failure() != Some(Failure::BadArguments);
        let (seen, whole) = match page(&all, 0, &self.agent().limits) {
            _ if all.trim().is_empty() => ("(no output)".to_owned(), None),
            (start, Some(next)) if !is_page => (format!("{start}{}", footer(call.id(), next, all.len())), Some(all)),
            _ => (all, None),
        };
        let images = output.content().iter().filter_map(|piece| match piece {
            Content::Image { mime, data, .. } => {
                Some(Part::Image { mime: mime.clone(), base64: BASE64_STANDARD.encode(data) })
            }
            _ => None,
        });
        let parts = std::iter::once(Part::Result(ToolResult::new(call, seen, output.is_error()))).chain(images);
        let (details, metadata) = (output.details().cloned(), output.metadata().to_vec());
        Entry::Result { message: Message::new(Role::Tool, parts), whole, details, metadata }
    }

    /// The start of a long text that isn't a call's result, with the whole kept for paging.
    pub(super) fn bounded(&self, id: &str, text: &str) -> String {
        let (start, Some(next)) = page(text, 0, &self.agent().limits) else { return text.to_owned() };
        self.record(Entry::Whole { id: id.to_owned(), text: text.to_owned() });
        format!("{start}{}", footer(id, next, text.len()))
    }

    /// More of a result that was cut.
    pub(crate) fn read_result(&self, id: &str, offset: usize) -> Result<String, String> {
        let whole = self.state.lock().history.wholes.get(id).cloned();
        let whole = whole.ok_or_else(|| format!("no result with the id `{id}` was cut"))?;
        if offset >= whole.len() {
            return Err(format!("that result has only {} bytes", whole.len()));
        }
        let (text, next) = page(&whole, offset, &self.agent().limits);
        Ok(format!("{text}{}", next.map(|next| footer(id, next, whole.len())).unwrap_or_default()))
    }
}

fn is_concurrent(scope: &Scope, call: &ToolCall) -> bool {
    let judged = scope.tools.get(call.name()).and_then(|tool| {
        if let Some(always) = tool.__fixed_concurrency() {
            return Some(always);
        }
        let mut args: Value = Arguments::from(call.arguments()).parse(&scope.caller.agent.limits).ok()?;
        let checker = Checker::of(tool).ok()?;
        (checker.coerce(&mut args) || checker.validate(&args).is_ok()).then_some(())?;
        Some(pipeline::may_run_beside_others(tool, &args))
    });
    judged.unwrap_or(false)
}

/// As much of the text from an offset as a model sees at once, and where the rest starts.
fn page<'a>(text: &'a str, offset: usize, limits: &Limits) -> (&'a str, Option<usize>) {
    let start = text.floor_char_boundary(offset);
    let rest = &text[start..];
    let fits = &rest[..rest.floor_char_boundary(limits.result_bytes).max(rest.ceil_char_boundary(1))];
    let length = fits.split_inclusive('\n').take(limits.result_lines).map(str::len).sum();
    (&rest[..length], (length < rest.len()).then_some(start + length))
}

fn footer(id: &str, next: usize, length: usize) -> String {
    format!(
        "\n[Truncated at `limits.result_lines` or `limits.result_bytes`: {} more bytes of {length} are kept with the session. \
         To read on, call {PAGING_TOOL} with id \"{id}\" and offset {next}.]",
        length - next
    )
}
