//! Answers one connection's requests.

use std::sync::Arc;

use helve::{Args, Failure, Output};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    PromptListChangedNotification, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ResourceContents, ResourceListChangedNotification, Role, ServerCapabilities, ServerConfig, ServerNotification,
    SubscriptionFilter, Tool, ToolListChangedNotification,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Semaphore, oneshot};

use super::approval::Answered;
use super::caller::Caller;
use super::offer::{self, MARKDOWN, Offer};
use super::{Served, content};
use helve_core::text;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Reply<T> = Result<T, ErrorData>;

/// The first of the codes that JSON-RPC leaves to servers.
const BUSY: ErrorCode = ErrorCode(-32000);

pub(super) struct Handler {
    served: Arc<Served>,
    /// The offer from before the client could have asked to hear of changes, so that it misses none.
    baseline: Mutex<Arc<Offer>>,
    /// Dropped with the connection, which ends the task that announces changes to it.
    announcer: Mutex<Option<oneshot::Sender<()>>>,
}

impl Handler {
    pub(super) fn new(served: Arc<Served>) -> Self {
        Self { baseline: Mutex::new(served.offer()), announcer: Mutex::default(), served }
    }

    async fn call(
        &self,
        tool: String,
        args: Args,
        answered: Option<Answered>,
        context: Context,
    ) -> Reply<(Arc<Caller>, Output)> {
        let turn = self.served.calls.as_ref().map(Semaphore::try_acquire).transpose();
        let _turn = turn.map_err(|_| ErrorData::new(BUSY, self.served.busy(), None))?;
        let caller =
            Arc::new(Caller { served: self.served.clone(), context, tool, answered, unasked: Mutex::default() });
        let output = caller.context.ct.run_until_cancelled(caller.run(args)).await;
        Ok((caller, output.unwrap_or_else(|| Output::error("the call was cancelled"))))
    }

    /// The output of a tool that stands behind a prompt or a resource.
    async fn fetch(&self, tool: &str, args: Args, context: Context) -> Reply<Output> {
        let (_, output) = Box::pin(self.call(tool.to_owned(), args, None, context)).await?;
        match output.failure() {
            None => Ok(output),
            Some(Failure::BadArguments) => Err(ErrorData::invalid_params(output.to_text(), None)),
            Some(_) => Err(ErrorData::internal_error(output.to_text(), None)),
        }
    }
}

impl Served {
    pub(super) fn busy(&self) -> String {
        let most = self.agent.limits().calls_in_flight;
        format!("the server is busy with {most} calls; `limits.calls_in_flight` in agent.json sets that limit")
    }

    /// Waits until the catalogs change, and gives the news of each list that differs for it.
    async fn next_changes(&self, known: &mut Arc<Offer>) -> Vec<ServerNotification> {
        self.agent.changed(known.generation).await;
        let old = std::mem::replace(known, self.offer());
        let lists: [(bool, ServerNotification); 3] = [
            (old.tools() != known.tools(), ToolListChangedNotification::default().into()),
            (old.prompts != known.prompts, PromptListChangedNotification::default().into()),
            (old.resources != known.resources, ResourceListChangedNotification::default().into()),
        ];
        lists.into_iter().filter_map(|(differs, news)| differs.then_some(news)).collect()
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
        let mut info = ServerConfig::new(capabilities.build()).with_server_info(self.served.identity.clone());
        info.instructions = offer::instructions(&self.served.agent, &self.served.offer());
        info
    }

    async fn list_tools(&self, page: Page, _: Context) -> Reply<ListToolsResult> {
        first_page(page).map(|()| ListToolsResult::with_all_items(self.served.offer().tools().to_vec()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.served.offer().tools().iter().find(|tool| tool.name == name).cloned()
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        let answered = Answered::in_call(&request, &self.served.seal)?;
        let args = request.arguments.unwrap_or_default();
        let (caller, output) = self.call(request.name.into_owned(), args, answered, context).await?;
        Ok(caller.response(&output))
    }

    async fn list_prompts(&self, page: Page, _: Context) -> Reply<ListPromptsResult> {
        first_page(page).map(|()| ListPromptsResult::with_all_items(self.served.offer().prompts.clone()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        let offer = self.served.offer();
        let output = if self.served.choice.prompts.contains(&request.name) {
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
        let resources = self.served.offer().resources.iter().map(|(resource, _)| resource.clone()).collect();
        first_page(page).map(|()| ListResourcesResult::with_all_items(resources))
    }

    async fn list_resource_templates(&self, page: Page, _: Context) -> Reply<ListResourceTemplatesResult> {
        first_page(page).map(|()| ListResourceTemplatesResult::with_all_items(self.served.offer().templates.clone()))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        let (offer, uri) = (self.served.offer(), request.uri);
        if let Some((_, Some(text))) = offer.resources.iter().find(|(resource, _)| resource.uri == uri) {
            return Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(MARKDOWN)]).into());
        }
        let mut sources = self.served.choice.resources.iter();
        let Some((tool, args)) = sources.find_map(|(form, tool)| Some((tool, offer::arguments_in(form, &uri)?))) else {
            let reason = text::unknown("resource", &uri, offer.resources.iter().map(|(known, _)| known.uri.as_str()));
            return Err(ErrorData::resource_not_found(reason, Some(serde_json::json!({ "uri": uri }))));
        };
        Ok(ReadResourceResult::new(content::resource(&self.fetch(tool, args, context).await?, &uri)).into())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (served, mut known) = (self.served.clone(), self.baseline.lock().clone());
        let (alive, mut gone) = oneshot::channel();
        *self.announcer.lock() = Some(alive);
        tokio::spawn(async move {
            loop {
                let changes = tokio::select! {
                    changes = served.next_changes(&mut known) => changes,
                    _ = &mut gone => return,
                };
                for news in changes {
                    let _ = context.peer.send_notification(news).await;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        *self.baseline.lock() = self.served.offer();
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Reply<()> {
        let mut known = self.baseline.lock().clone();
        loop {
            let changes = tokio::select! {
                changes = Box::pin(self.served.next_changes(&mut known)) => changes,
                () = subscription.cancelled() => return Ok(()),
                () = self.served.closing.cancelled() => return Ok(()),
            };
            for news in changes {
                // The sink refuses the kinds that this subscriber didn't ask for.
                let _ = Box::pin(subscription.sink().send(news)).await;
            }
        }
    }
}
