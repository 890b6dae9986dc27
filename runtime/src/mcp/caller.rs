//! The client behind one call, as the pipeline's approver and user interface.

use std::sync::Arc;

use helve::{BoxFuture, Output, Progress, Question as UiQuestion};
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolResponse, ElicitRequestParams, ElicitResult, ElicitationAction, ProgressNotificationParam, ProgressToken,
};
use rmcp::service::RequestContext;
use serde_json::json;
use tokio::sync::mpsc;

use super::approval::{self, Answered, Question};
use super::{Served, content};
use crate::{Answer, ApprovalRequest, CallBuilder, Event, UserInterface};
use helve_core::text;

/// Updates that may wait for a slow client. Further ones are dropped.
const PROGRESS_BACKLOG: usize = 256;

pub(super) struct Caller {
    pub(super) served: Arc<Served>,
    pub(super) context: RequestContext<RoleServer>,
    pub(super) tool: String,
    pub(super) answered: Option<Answered>,
    /// The approval that the call stopped at, if it couldn't be asked for there and then.
    pub(super) unasked: Mutex<Option<Question>>,
}

impl Caller {
    /// Takes the call through the pipeline, telling the client of progress if it asked for that.
    pub(super) async fn run(self: &Arc<Self>, args: helve::Args) -> Output {
        let among = self.served.offer().callable.clone();
        let mut call = self.served.agent.call(&self.tool, serde_json::Value::Object(args)).__among(among).isolated();
        call = call.approver(self.clone()).ui(self.clone());
        if let Some(participant) = self.served.participant {
            call = call.participant(participant);
        }
        match self.context.meta.get_progress_token() {
            None => call.await,
            Some(token) => Box::pin(self.with_progress(call, token)).await,
        }
    }

    async fn with_progress(&self, call: CallBuilder<'_>, token: ProgressToken) -> Output {
        let (sender, mut updates) = mpsc::channel(PROGRESS_BACKLOG);
        let call = call.on_event(move |event| match event {
            Event::Progress { progress, .. } => drop(sender.try_send(progress)),
            Event::Partial { text, .. } => drop(sender.try_send(text.into())),
            _ => {}
        });
        let ended = tokio::sync::Notify::new();
        let running = async {
            let output = call.await;
            ended.notify_one();
            output
        };
        let relaying = async {
            let mut reached = None;
            loop {
                tokio::select! {
                    biased;
                    Some(update) = updates.recv() => self.tell(&token, &update, &mut reached).await,
                    () = ended.notified() => break,
                }
            }
        };
        tokio::join!(running, relaying).0
    }

    /// The protocol wants each update's number above the last one's, which a tool needn't keep to.
    async fn tell(&self, token: &ProgressToken, update: &Progress, reached: &mut Option<f64>) {
        let done = match (update.done().filter(|done| done.is_finite()), *reached) {
            (Some(done), Some(before)) => done.max(before.next_up()),
            (Some(done), None) => done,
            (None, before) => before.map_or(0.0, |before| before + 0.001),
        };
        *reached = Some(done);
        let mut news = ProgressNotificationParam::new(token.clone(), done);
        (news.total, news.message) =
            (update.total().filter(|total| total.is_finite()), update.message().map(Into::into));
        let _ = self.context.peer.notify_progress(news).await;
    }

    pub(super) fn response(&self, output: &Output) -> CallToolResponse {
        match self.unasked.lock().take().filter(|_| output.is_error()) {
            Some(question) if self.has_forms() => {
                question.sealed(&self.served.seal, self.served.agent.limits().approval_time).into()
            }
            Some(_) => content::result(&Output::error(self.how_to_allow()), false).into(),
            None => {
                let offer = self.served.offer();
                let has_schema = || offer.callable.get(&self.tool).is_some_and(|tool| tool.output_schema().is_some());
                content::result(output, output.value().is_some() && has_schema()).into()
            }
        }
    }

    fn how_to_allow(&self) -> String {
        format!(
            "`{}` needs a person's approval, and this MCP client can't ask for it (it has no elicitation). To allow \
             such calls, add `--yes` to the server's command line, or use a client that has elicitation.",
            self.tool
        )
    }

    fn has_forms(&self) -> bool {
        let elicitation = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        elicitation.is_some_and(|elicitation| elicitation.supports_form())
    }

    async fn elicit(&self, form: Option<ElicitRequestParams>) -> Option<ElicitResult> {
        let patience = Some(self.served.agent.limits().approval_time);
        let asking = self.context.peer.create_elicitation_with_timeout(form.filter(|_| self.is_present())?, patience);
        self.served.closing.run_until_cancelled(asking).await?.ok()
    }
}

impl crate::Approver for Caller {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        let verdict = |yes| Ok(if yes { Answer::Once } else { Answer::No });
        Box::pin(async move {
            let question = Question::about(request, &self.served.seal);
            if self.is_present() {
                let answer = self.elicit(approval::confirmation(question.message)).await;
                return verdict(answer.as_ref().is_some_and(approval::is_yes));
            }
            match &self.answered {
                Some(answered) if answered.digest == question.digest.as_bytes() => return verdict(answered.yes),
                // A call that the tool makes itself can't be resumed: all before it would run again.
                _ if request.tool() != self.tool => {}
                _ => *self.unasked.lock() = Some(question),
            }
            Ok(Answer::Defer)
        })
    }
}

impl UserInterface for Caller {
    fn is_present(&self) -> bool {
        self.context.protocol_version().is_some_and(|version| version.has_initialize()) && self.has_forms()
    }

    fn ask(&self, question: UiQuestion) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            let (prompt, field) = match question {
                UiQuestion::Confirm(prompt) => {
                    let answer = self.elicit(approval::confirmation(prompt)).await?;
                    return Some(if approval::is_yes(&answer) { "yes" } else { "no" }.into());
                }
                UiQuestion::Select(prompt, options) => (prompt, json!({ "type": "string", "enum": options })),
                UiQuestion::Input(prompt) => (prompt, json!({ "type": "string" })),
                _ => return None,
            };
            let answer = self.elicit(approval::form(prompt, "answer", field)).await?;
            let form = answer.content.filter(|_| answer.action == ElicitationAction::Accept)?;
            form["answer"].as_str().map(str::to_owned)
        })
    }

    fn notify(&self, message: &str) {
        tracing::info!(tool = self.tool, "{}", text::printable(message));
    }
}
