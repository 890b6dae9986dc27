//! Answers one connection's requests.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, DiscoverResult, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, InitializeRequestParams, InitializeResult, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig, SubscribeRequestParams,
    SubscriptionFilter, Tool, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};

use crate::client::Client;
use crate::client_call::{ClientCall, Ending, GivenArguments, Request};
use crate::listed::{self, Era};
use crate::message::ArgumentText;
use crate::news::{Listener, MOST_ADDRESSES, News};
use crate::rounds::EarlierRounds;
use crate::state::ServerState;
use crate::{content, reads};

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Reply<T> = Result<T, ErrorData>;

/// The first of the codes that JSON-RPC leaves to servers.
const BUSY: ErrorCode = ErrorCode(-32000);

pub(crate) struct Handler {
    state: Arc<ServerState>,
    /// Only for clients that share the server. The stdio transport holds back its own requests.
    calls: Option<Arc<Semaphore>>,
    /// The client of a session, or of a connection that has only one.
    listener: Arc<Listener>,
    /// Each from before a client was told that it would hear of changes, so that it misses none.
    promised: Mutex<VecDeque<News>>,
    /// Dropped with the connection, which ends the task that announces changes to it.
    announcer: Mutex<Option<oneshot::Sender<()>>>,
}

impl Handler {
    /// `client` is whom a request is from, unless it says so itself.
    pub(crate) fn new(state: Arc<ServerState>, client: Client, calls: Option<Arc<Semaphore>>) -> Self {
        let listener = Arc::new(Listener::new(client));
        Self { state, calls, listener, promised: Mutex::default(), announcer: Mutex::default() }
    }

    fn client_of(&self, context: &Context) -> Client {
        let Some(identified) = identified(context) else { return self.listener.client.lock().clone() };
        // A session's scopes change when its client gets another token.
        self.listener.client.lock().clone_from(identified);
        identified.clone()
    }

    fn request(&self, context: Context, earlier: EarlierRounds) -> Request {
        Request { client: self.client_of(&context), context, earlier }
    }

    /// A place among the calls in flight, where clients share a limit.
    fn take_turn(&self) -> Reply<Option<SemaphorePermit<'_>>> {
        let Some(calls) = &self.calls else { return Ok(None) };
        calls.try_acquire().map(Some).map_err(|_| ErrorData::new(BUSY, self.state.busy_message(), None))
    }

    fn instructions(&self, context: &Context) -> Option<String> {
        self.state.offer(&self.client_of(context)).instructions(&self.state.agent)
    }

    fn promise_news(&self) {
        self.promised.lock().push_back(News::from_now(&self.state));
    }

    fn promised_news(&self) -> News {
        self.promised.lock().pop_front().unwrap_or_else(|| News::from_now(&self.state))
    }

    fn page_size(&self) -> usize {
        self.state.agent.limits().page_items
    }
}

#[cfg(feature = "http")]
fn identified(context: &Context) -> Option<&Client> {
    context.extensions.get().or_else(|| context.extensions.get::<http::request::Parts>()?.extensions.get())
}

#[cfg(not(feature = "http"))]
fn identified(_: &Context) -> Option<&Client> {
    None
}

fn era_of(context: &Context) -> Era {
    let has_sessions = context.protocol_version().is_none_or(|version| version.has_initialize());
    if has_sessions { Era::OnlyObjects } else { Era::AnyValue }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe();
        ServerConfig::new(capabilities.build()).with_server_info(self.state.implementation.clone())
    }

    async fn initialize(&self, request: InitializeRequestParams, context: Context) -> Reply<InitializeResult> {
        let mut result = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        *self.promised.lock() = [News::from_now(&self.state)].into();
        result.instructions = self.instructions(&context);
        Ok(result)
    }

    async fn discover(&self, context: Context) -> Reply<DiscoverResult> {
        let mut info = self.get_info();
        info.instructions = self.instructions(&context);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    /// On one page, as a client that ignores cursors would lose tools.
    async fn list_tools(&self, page: Page, context: Context) -> Reply<ListToolsResult> {
        let offer = self.state.offer(&self.client_of(&context));
        let page = listed::page(offer.tools(era_of(&context)), |tool| &tool.name, page, usize::MAX)?;
        Ok(ListToolsResult::with_all_items(page.items))
    }

    /// rmcp asks this for each call over HTTP, to compare headers with the arguments that a schema binds to them.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.state.offers().whole.tools(Era::AnyValue).iter().find(|tool| tool.name == name).cloned()
    }

    async fn call_tool(&self, call: CallToolRequestParams, mut context: Context) -> Reply<CallToolResponse> {
        let arguments = match ArgumentText::take(&mut context.extensions) {
            Some(ArgumentText(text)) => GivenArguments::Text(text),
            None => GivenArguments::Parsed(Value::Object(call.arguments.unwrap_or_default())),
        };
        let _turn = self.take_turn()?;
        let era = era_of(&context);
        let request =
            self.request(context, EarlierRounds { state: call.request_state, responses: call.input_responses });
        // Boxed, as rmcp moves the future of every request many times.
        Ok(match Box::pin(ClientCall::of_tool(&self.state, request, call.name.to_string(), arguments)).await? {
            Ending::Done(output) => {
                content::result(&output, self.state.offers().whole.callable.get(&call.name), era).into()
            }
            Ending::NeedsInput(question) => (*question).into(),
        })
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Reply<ListPromptsResult> {
        let offer = self.state.offer(&self.client_of(&context));
        let page = listed::page(offer.prompts(), |prompt| &prompt.name, page, self.page_size())?;
        let mut result = ListPromptsResult::with_all_items(page.items);
        result.next_cursor = page.next_cursor;
        Ok(result)
    }

    async fn get_prompt(&self, asked: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        let _turn = self.take_turn()?;
        let request =
            self.request(context, EarlierRounds { state: asked.request_state, responses: asked.input_responses });
        Box::pin(reads::prompt(&self.state, request, &asked.name, asked.arguments.unwrap_or_default())).await
    }

    async fn list_resources(&self, page: Page, context: Context) -> Reply<ListResourcesResult> {
        let offer = self.state.offer(&self.client_of(&context));
        let page = listed::page(offer.resources(), |resource| &resource.uri, page, self.page_size())?;
        let mut result = ListResourcesResult::with_all_items(page.items);
        result.next_cursor = page.next_cursor;
        Ok(result)
    }

    async fn list_resource_templates(&self, page: Page, context: Context) -> Reply<ListResourceTemplatesResult> {
        let offer = self.state.offer(&self.client_of(&context));
        let page = listed::page(offer.resource_templates(), |template| &template.uri_template, page, self.page_size())?;
        let mut result = ListResourceTemplatesResult::with_all_items(page.items);
        result.next_cursor = page.next_cursor;
        Ok(result)
    }

    async fn read_resource(&self, asked: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        let _turn = self.take_turn()?;
        let request =
            self.request(context, EarlierRounds { state: asked.request_state, responses: asked.input_responses });
        Box::pin(reads::resource(&self.state, request, asked.uri)).await
    }

    async fn complete(&self, asked: CompleteRequestParams, context: Context) -> Reply<CompleteResult> {
        let _turn = self.take_turn()?;
        Box::pin(reads::completion(&self.state, self.request(context, EarlierRounds::default()), asked)).await
    }

    async fn subscribe(&self, asked: SubscribeRequestParams, context: Context) -> Reply<()> {
        let _turn = self.take_turn()?;
        let client = self.client_of(&context);
        let offer = self.state.offer(&client);
        if offer.reading(&asked.uri).is_none() && offer.document(&asked.uri).is_none() {
            return Err(reads::unknown_resource(&self.state, &client, &asked.uri));
        }
        if Box::pin(self.listener.subscribe(&self.state, asked.uri)).await {
            return Ok(());
        }
        Err(ErrorData::invalid_params(format!("a session can subscribe to {MOST_ADDRESSES} addresses"), None))
    }

    async fn unsubscribe(&self, asked: UnsubscribeRequestParams, _: Context) -> Reply<()> {
        self.listener.unsubscribe(&asked.uri);
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (state, listener, mut news) = (self.state.clone(), self.listener.clone(), self.promised_news());
        let (alive, mut gone) = oneshot::channel();
        *self.announcer.lock() = Some(alive);
        tokio::spawn(async move {
            loop {
                let changes = tokio::select! {
                    changes = news.next(&state, &listener) => changes,
                    _ = &mut gone => return,
                };
                for change in changes {
                    let _ = context.peer.send_notification(change).await;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        self.promise_news();
        let mut accepted = requested.clone();
        if let Some(addresses) = &mut accepted.resource_subscriptions {
            addresses.truncate(MOST_ADDRESSES);
        }
        Some(accepted)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Reply<()> {
        let mut news = self.promised_news();
        let listener = Listener::new(self.client_of(subscription.request_context()));
        let telling = async {
            for uri in subscription.accepted().resource_subscriptions.iter().flatten() {
                listener.subscribe(&self.state, uri.clone()).await;
            }
            loop {
                for change in news.next(&self.state, &listener).await {
                    // The sink refuses the kinds that this subscriber didn't ask for.
                    let _ = subscription.sink().send(change).await;
                }
            }
        };
        tokio::select! {
            never = Box::pin(telling) => never,
            () = subscription.cancelled() => Ok(()),
            () = self.state.closing.cancelled() => Ok(()),
        }
    }
}
