//! One call of a client, who is its approver and user interface.

use std::sync::Arc;

use helve::{BoxFuture, Output, Question};
use helve_core::pipeline::{Answer, ApprovalRequest, Approver, Arguments, UserInterface};
use helve_core::text;
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolResponse, CallToolResult, ClientResult, ContentBlock, ElicitRequest, ElicitRequestParams, ElicitResult,
    ElicitationAction, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use serde_json::json;

use crate::approval::{self, ApprovalQuestion, SealedAnswer};
use crate::state::ServerState;
use crate::{content, progress};

pub(crate) struct ClientCall {
    state: Arc<ServerState>,
    context: RequestContext<RoleServer>,
    tool: String,
    answer: Option<SealedAnswer>,
    /// The approval that the call stopped at, if it couldn't be asked for there and then.
    unasked: Mutex<Option<ApprovalQuestion>>,
}

impl ClientCall {
    pub(crate) fn new(
        state: Arc<ServerState>,
        context: RequestContext<RoleServer>,
        tool: String,
        answer: Option<SealedAnswer>,
    ) -> Arc<Self> {
        Arc::new(Self { state, context, tool, answer, unasked: Mutex::default() })
    }

    /// Takes the call through the pipeline, unless the client cancels it.
    pub(crate) async fn run(self: &Arc<Self>, arguments: Arguments<'static>) -> Output {
        let call = self.state.agent.call(&self.tool, arguments, self.state.offer().callable.clone());
        let call = call.__asking(self.clone());
        let running: BoxFuture<'_, Output> = match self.context.meta.get_progress_token() {
            None => call.into_future(),
            Some(token) => Box::pin(progress::report(call, &self.context.peer, token)),
        };
        let output = self.context.ct.run_until_cancelled(running).await;
        output.unwrap_or_else(|| Output::error("the call was cancelled"))
    }

    pub(crate) fn response(&self, output: &Output) -> CallToolResponse {
        let unasked = self.unasked.lock().take();
        match unasked.filter(|_| output.is_error()) {
            Some(question) if self.has_forms() => {
                question.sealed(&self.state.seal, self.state.agent.limits().approval_time).into()
            }
            Some(_) => CallToolResult::error(vec![ContentBlock::text(self.how_to_allow())]).into(),
            None => content::result(output, || self.has_output_schema()).into(),
        }
    }

    fn has_output_schema(&self) -> bool {
        self.state.offer().callable.get(&self.tool).is_some_and(|tool| tool.output_schema().is_some())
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

    async fn elicit(&self, form: ElicitRequestParams) -> Option<ElicitResult> {
        if !self.is_present() {
            return None;
        }
        // rmcp's own method for this is behind a feature that builds a URL parser and its Unicode tables.
        let request = ServerRequest::ElicitRequest(ElicitRequest::new(form));
        let patience = PeerRequestOptions::with_timeout(self.state.agent.limits().approval_time);
        let asking =
            async { self.context.peer.send_request_with_option(request, patience).await?.await_response().await };
        match self.state.closing.run_until_cancelled(asking).await? {
            Ok(ClientResult::ElicitResult(answer)) => Some(answer),
            _ => None,
        }
    }

    async fn confirm(&self, message: String) -> Option<ElicitResult> {
        self.elicit(approval::confirmation(message)?).await
    }
}

impl Approver for ClientCall {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async move {
            let question = ApprovalQuestion::about(request, &self.state.seal);
            if self.is_present() {
                return Ok(self.confirm(question.message).await.as_ref().map_or(Answer::No, approval::answer_in));
            }
            if let Some(answer) = self.answer.as_ref().and_then(|answer| answer.to(&question)) {
                return Ok(answer);
            }
            // A call that the tool makes itself can't be resumed: all before it would run again.
            let can_resume = request.tool() == self.tool;
            if let Some(approver) = self.state.agent.approver()
                && !(can_resume && self.has_forms())
            {
                return approver.decide(request).await;
            }
            if can_resume {
                *self.unasked.lock() = Some(question);
            }
            Ok(Answer::Defer)
        })
    }
}

impl UserInterface for ClientCall {
    fn is_present(&self) -> bool {
        self.context.protocol_version().is_some_and(|version| version.has_initialize()) && self.has_forms()
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            let (prompt, field) = match question {
                Question::Confirm(prompt) => {
                    let answer = self.confirm(prompt).await?;
                    return Some(if approval::is_yes(&answer) { "yes" } else { "no" }.into());
                }
                Question::Select(prompt, options) => (prompt, json!({ "type": "string", "enum": options })),
                Question::Input(prompt) => (prompt, json!({ "type": "string" })),
                _ => return None,
            };
            let answer = self.elicit(approval::form(prompt, "answer", field)?).await?;
            let form = answer.content.filter(|_| answer.action == ElicitationAction::Accept)?;
            form["answer"].as_str().map(str::to_owned)
        })
    }

    fn notify(&self, message: &str) {
        tracing::info!(tool = self.tool, "{}", text::printable(message));
    }
}
