//! One call of a client, who is its approver and user interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helve::{BoxFuture, McpRequest, Output, Question};
use helve_core::pipeline::{Answer, ApprovalRequest, Approver, CallBuilder, Caller, McpFace, Reading, UserInterface};
use helve_core::{text, trace};
use parking_lot::Mutex;
use rmcp::model::{ClientResult, ElicitRequest, ElicitResult, InputRequiredResult, ServerRequest};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use tokio::sync::Notify;
use tracing::Instrument;

use crate::client::Client;
use crate::elicitation::{self, Form};
use crate::rounds::{EarlierRounds, Rounds};
use crate::state::ServerState;
use crate::{progress, span};

/// A request, and whom it is from.
pub(crate) struct Request {
    pub(crate) client: Client,
    pub(crate) context: RequestContext<RoleServer>,
    pub(crate) earlier: EarlierRounds,
}

pub(crate) enum GivenArguments {
    Text(String),
    Parsed(Value),
}

pub(crate) enum Ending {
    Done(Output),
    /// The client is to ask its person, and call again.
    NeedsInput(Box<InputRequiredResult>),
}

pub(crate) struct ClientCall {
    state: Arc<ServerState>,
    client: Client,
    context: RequestContext<RoleServer>,
    /// As the pipeline knows it.
    tool: String,
    arguments: GivenArguments,
    rounds: Mutex<Rounds>,
    /// Told when the tool waits at a question that only the next round can answer.
    is_stuck: Notify,
    /// It needed an approval that nobody could be asked for.
    is_unapproved: AtomicBool,
    is_over: AtomicBool,
}

impl ClientCall {
    pub(crate) async fn of_tool(
        state: &Arc<ServerState>,
        request: Request,
        tool: String,
        arguments: GivenArguments,
    ) -> Result<Ending, ErrorData> {
        let this = Self::new(state, request, tool, arguments)?;
        let arguments = match &this.arguments {
            GivenArguments::Text(text) => text.as_str().into(),
            GivenArguments::Parsed(value) => value.clone().into(),
        };
        Ok(this.run("tools/call", CallBuilder::__new(this.caller(), &this.tool, arguments)).await)
    }

    pub(crate) async fn of_reading(
        state: &Arc<ServerState>,
        request: Request,
        method: &str,
        reading: Reading,
    ) -> Result<Ending, ErrorData> {
        let arguments = GivenArguments::Parsed(reading.args().clone().into());
        let this = Self::new(state, request, reading.reader().name().to_owned(), arguments)?;
        Ok(this.run(method, CallBuilder::__of_reading(this.caller(), reading)).await)
    }

    fn new(
        state: &Arc<ServerState>,
        request: Request,
        tool: String,
        arguments: GivenArguments,
    ) -> Result<Arc<Self>, ErrorData> {
        let Request { client, context, earlier } = request;
        Ok(Arc::new(Self {
            rounds: Mutex::new(Rounds::resume(earlier, &state.seal, &client)?),
            state: state.clone(),
            client,
            context,
            tool,
            arguments,
            is_stuck: Notify::new(),
            is_unapproved: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
        }))
    }

    fn caller(self: &Arc<Self>) -> Arc<Caller> {
        Arc::new(self.state.agent.caller_for(&self.client).through(self.clone()))
    }

    /// Takes the call through the pipeline, unless the client cancels it.
    async fn run(&self, method: &str, call: CallBuilder<'_>) -> Ending {
        let call = call.__among(self.state.offer(&self.client).callable.clone()).isolated();
        let running: BoxFuture<'_, Output> = match self.context.meta.get_progress_token() {
            None => call.into_future(),
            Some(token) => Box::pin(progress::report(call, &self.context.peer, token)),
        };
        let span = span::of_request(method, &self.tool, &self.context);
        let output = tokio::select! {
            biased;
            output = running.instrument(span.clone()) => output,
            () = self.is_stuck.notified() => Output::error("the call stopped at a question"),
            () = self.context.ct.cancelled() => Output::error("the call was cancelled"),
        };
        self.is_over.store(true, Ordering::Release);
        if !output.is_error() {
            return Ending::Done(output);
        }
        let ending = self.after_failure(output);
        if matches!(ending, Ending::Done(_)) {
            trace::fail(&span, "tool_error");
        }
        ending
    }

    fn after_failure(&self, output: Output) -> Ending {
        let life = self.state.agent.limits().approval_time;
        if let Some(question) = self.rounds.lock().next(&self.state.seal, &self.client, life) {
            return Ending::NeedsInput(Box::new(question));
        }
        Ending::Done(if self.is_unapproved.load(Ordering::Acquire) {
            Output::error(self.how_to_allow())
        } else {
            output
        })
    }

    fn how_to_allow(&self) -> String {
        format!(
            "`{}` needs a person's approval, and this MCP client can't ask for it (it has no elicitation). To allow \
             such calls, {}, or use a client that has elicitation.",
            self.tool,
            if self.state.has_command_line {
                "add `--yes` to the server's command line"
            } else {
                "give the server an approver or `assume_yes`"
            }
        )
    }

    fn has_forms(&self) -> bool {
        let elicitation = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        elicitation.is_some_and(|elicitation| elicitation.supports_form())
    }

    fn has_session(&self) -> bool {
        self.context.protocol_version().is_some_and(|version| version.has_initialize())
    }

    async fn ask_in_mid_call(&self, form: Form) -> Option<ElicitResult> {
        // rmcp's own method for this is behind a feature that builds a URL parser and its Unicode tables.
        let request = ServerRequest::ElicitRequest(ElicitRequest::new(form.request));
        let patience = PeerRequestOptions::with_timeout(self.state.agent.limits().approval_time);
        let asking =
            async { self.context.peer.send_request_with_option(request, patience).await?.await_response().await };
        match self.state.closing.run_until_cancelled(asking).await? {
            Ok(ClientResult::ElicitResult(answer)) => Some(answer),
            _ => None,
        }
    }

    /// The same in every round, however the client spells the arguments.
    fn spelt_out(&self, form: &Form) -> String {
        let mut arguments = match &self.arguments {
            GivenArguments::Text(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
            GivenArguments::Parsed(value) => value.clone(),
        };
        arguments.sort_all_objects();
        serde_json::json!(["question", self.tool, arguments, form.request]).to_string()
    }

    /// The answer that an earlier round brought, or else `None`, and the question is left for the next.
    fn answer_of_earlier_round(&self, question: &Question, form: Form) -> Option<ElicitResult> {
        let mut rounds = self.rounds.lock();
        let id = rounds.id_of(&self.spelt_out(&form), &self.state.seal);
        let unsealed = rounds.unsealed_answer(&form).filter(|_| matches!(question, Question::Form(..)));
        let answer = rounds.sealed_answer(&id).or(unsealed);
        match &answer {
            Some(answer) => rounds.use_answer(id, answer.clone()),
            None => rounds.leave_open(id, form),
        }
        answer
    }

    /// A yes counts once. The note of the next round carries it on under a new ticket.
    async fn approval_of_earlier_round(&self, id: &str) -> helve::Result<Option<Answer>> {
        let (answer, ticket) = {
            let rounds = self.rounds.lock();
            (rounds.sealed_answer(id), rounds.ticket())
        };
        let Some((answer, ticket)) = answer.zip(ticket) else { return Ok(None) };
        let approval = elicitation::approval_in(&answer);
        if approval != Answer::No && !self.state.spent.spend(&ticket, self.state.agent.store()).await? {
            return Ok(None);
        }
        self.rounds.lock().use_answer(id.to_owned(), answer);
        Ok(Some(approval))
    }
}

impl Approver for ClientCall {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async move {
            let form = Form::of_approval(request).ok_or("the question can't be put as a form")?;
            if self.is_present() {
                return Ok(self.ask_in_mid_call(form).await.as_ref().map_or(Answer::No, elicitation::approval_in));
            }
            // A call that the tool makes itself can't be resumed: all before it would run again.
            let can_resume = request.tool() == self.tool && !request.is_nested;
            if can_resume && self.has_forms() {
                let call = format!("approval {} {} {}", request.tool(), request.args_hash, request.preview());
                let id = self.rounds.lock().id_of(&call, &self.state.seal);
                if let Some(answer) = self.approval_of_earlier_round(&id).await? {
                    return Ok(answer);
                }
                self.rounds.lock().leave_open(id, form);
            } else if let Some(approver) = self.state.agent.approver() {
                return approver.decide(request).await;
            } else if can_resume {
                self.is_unapproved.store(true, Ordering::Release);
            }
            Ok(Answer::Defer)
        })
    }
}

impl UserInterface for ClientCall {
    fn is_present(&self) -> bool {
        self.has_session() && self.has_forms()
    }

    fn takes_forms(&self) -> bool {
        true
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            let form = Form::of_question(&question)?;
            let answer = if self.has_session() {
                self.ask_in_mid_call(form).await?
            } else if let Some(answer) = self.answer_of_earlier_round(&question, form) {
                answer
            } else {
                // The tool must not go on as if it had been declined.
                self.is_stuck.notify_one();
                return std::future::pending().await;
            };
            elicitation::answer_in(answer, &question)
        })
    }

    fn notify(&self, message: &str) {
        tracing::info!(tool = self.tool, "{}", text::printable(message));
    }
}

impl McpFace for ClientCall {
    fn request(&self) -> McpRequest {
        let (name, version) = self.context.client_info().map(|client| (client.name, client.version)).unzip();
        McpRequest::__new(name, version, self.context.meta.0.0.clone())
    }

    fn answers_by_repeating(&self) -> bool {
        !self.has_session() && self.has_forms() && !self.is_over.load(Ordering::Acquire)
    }
}
