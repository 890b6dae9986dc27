//! Answers one connection's requests.

use std::sync::Arc;

use helve::{Args, Failure, Output};
use helve_core::text;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents, Role,
    ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::{SemaphorePermit, oneshot};

use crate::approval::SealedAnswer;
use crate::argument_text::ArgumentText;
use crate::client_call::ClientCall;
use crate::content;
use crate::offer::{MARKDOWN, Offer};
use crate::state::ServerState;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Reply<T> = Result<T, ErrorData>;

/// The first of the codes that JSON-RPC leaves to servers.
const BUSY: ErrorCode = ErrorCode(-32000);

pub(crate) struct Handler {
    state: Arc<ServerState>,
    /// The offer from before the client could have asked to hear of changes, so that it misses none.
    baseline: Mutex<Arc<Offer>>,
    /// Dropped with the connection, which ends the task that announces changes to it.
    announcer: Mutex<Option<oneshot::Sender<()>>>,
}

impl Handler {
    pub(crate) fn new(state: Arc<ServerState>) -> Self {
        Self { baseline: Mutex::new(state.offer()), announcer: Mutex::default(), state }
    }

    /// A place among the calls in flight, where clients share a limit.
    fn take_turn(&self) -> Reply<Option<SemaphorePermit<'_>>> {
        let Some(calls) = &self.state.calls else { return Ok(None) };
        calls.try_acquire().map(Some).map_err(|_| ErrorData::new(BUSY, self.state.busy_message(), None))
    }

    /// The output of a tool that stands behind a prompt or a resource.
    async fn fetch(&self, tool: &str, args: Args, context: Context) -> Reply<Output> {
        let _turn = self.take_turn()?;
        let call = ClientCall::new(self.state.clone(), context, tool.to_owned(), None);
        let output = call.run(Value::Object(args).into()).await;
        match output.failure() {
            None => Ok(output),
            Some(Failure::BadArguments) => Err(ErrorData::invalid_params(output.to_text(), None)),
            Some(_) => Err(ErrorData::internal_error(output.to_text(), None)),
        }
    }
}

/// Every list is one page, so no cursor can be ours.
fn first_page(page: Page) -> Reply<()> {
    match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(ErrorData::invalid_params("this server gave out no such cursor", None)),
        None => Ok(()),
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed();
        let mut info = ServerConfig::new(capabilities.build()).with_server_info(self.state.implementation.clone());
        info.instructions = self.state.offer().instructions(&self.state.agent);
        info
    }

    async fn list_tools(&self, page: Page, _: Context) -> Reply<ListToolsResult> {
        first_page(page)?;
        Ok(ListToolsResult::with_all_items(self.state.offer().tools().to_vec()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.state.offer().tools().iter().find(|tool| tool.name == name).cloned()
    }

    async fn call_tool(&self, request: CallToolRequestParams, mut context: Context) -> Reply<CallToolResponse> {
        let answer = SealedAnswer::in_call(&request, &self.state.seal)?;
        let arguments = match ArgumentText::take(&mut context.extensions) {
            Some(ArgumentText(text)) => text.into(),
            None => Value::Object(request.arguments.unwrap_or_default()).into(),
        };
        let _turn = self.take_turn()?;
        let call = ClientCall::new(self.state.clone(), context, request.name.into_owned(), answer);
        let output = call.run(arguments).await;
        Ok(call.response(&output))
    }

    async fn list_prompts(&self, page: Page, _: Context) -> Reply<ListPromptsResult> {
        first_page(page)?;
        Ok(ListPromptsResult::with_all_items(self.state.offer().prompts.clone()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        let offer = self.state.offer();
        let output = if self.state.selection.prompts.contains(&request.name) {
            self.fetch(&request.name, request.arguments.unwrap_or_default(), context).await?
        } else if let Some(skill) = offer.skills.get(&request.name) {
            Output::text(skill.body())
        } else {
            let names = offer.prompts.iter().map(|prompt| prompt.name.as_str());
            return Err(ErrorData::invalid_params(text::unknown("prompt", &request.name, names), None));
        };
        let messages = content::blocks(&output).map(|block| PromptMessage::new(Role::User, block));
        Ok(GetPromptResult::new(messages.collect()).into())
    }

    async fn list_resources(&self, page: Page, _: Context) -> Reply<ListResourcesResult> {
        let resources = self.state.offer().resources.iter().map(|resource| resource.listed.clone()).collect();
        first_page(page)?;
        Ok(ListResourcesResult::with_all_items(resources))
    }

    async fn list_resource_templates(&self, page: Page, _: Context) -> Reply<ListResourceTemplatesResult> {
        first_page(page)?;
        Ok(ListResourceTemplatesResult::with_all_items(self.state.offer().templates.clone()))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        let offer = self.state.offer();
        let uri = request.uri;
        let offered = offer.resources.iter().find(|resource| resource.listed.uri == uri);
        if let Some(text) = offered.and_then(|resource| resource.text.as_ref()) {
            return Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(MARKDOWN)]).into());
        }
        for resource in &self.state.selection.resources {
            if let Some(args) = resource.arguments_in(&uri) {
                let output = self.fetch(&resource.tool, args, context).await?;
                return Ok(ReadResourceResult::new(content::resource(&output, &uri)).into());
            }
        }
        let known = offer.resources.iter().map(|resource| resource.listed.uri.as_str());
        Err(ErrorData::resource_not_found(text::unknown("resource", &uri, known), Some(json!({ "uri": uri }))))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let state = self.state.clone();
        let mut known = self.baseline.lock().clone();
        let (alive, mut gone) = oneshot::channel();
        *self.announcer.lock() = Some(alive);
        tokio::spawn(async move {
            loop {
                let changes = tokio::select! {
                    changes = state.next_changes(&mut known) => changes,
                    _ = &mut gone => return,
                };
                for news in changes {
                    let _ = context.peer.send_notification(news).await;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        *self.baseline.lock() = self.state.offer();
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Reply<()> {
        let mut known = self.baseline.lock().clone();
        loop {
            let changes = tokio::select! {
                changes = Box::pin(self.state.next_changes(&mut known)) => changes,
                () = subscription.cancelled() => return Ok(()),
                () = self.state.closing.cancelled() => return Ok(()),
            };
            for news in changes {
                // The sink refuses the kinds that this subscriber didn't ask for.
                let _ = Box::pin(subscription.sink().send(news)).await;
            }
        }
    }
}
