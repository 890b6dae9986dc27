//! One server over time: connecting, following its list, going idle and connecting again.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use helve::__private::Shared;
use helve::catalog::{McpServer, ServerStatus};
use helve::{Call, Output};
use helve_core::agent::ImportedTool;
use helve_core::text::{printable, shortened};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::asked::{Asked, List};
use super::connection::Connection;
use super::context::ClientContext;
use super::error::ServerError;
use super::import::{self, Forward};
use super::lifecycle::ConnectionOwner;
use super::other_items::Source;
use super::user::User;

/// How long a connection that was opened for one call outlives its last use.
const IDLE: Duration = Duration::from_secs(60);
/// How long runs leave a failed server alone. A call to one of its tools tries at once.
const REST: Duration = Duration::from_secs(30);
/// The pause between listings, against a server that announces a change whenever it is listed.
const BETWEEN_LISTINGS: Duration = Duration::from_millis(50);
const MARGIN: Duration = Duration::from_secs(1);

pub(super) struct Link {
    server: McpServer,
    context: Arc<ClientContext>,
    /// The owner's link lists what the server has. Any other only makes its user's calls.
    user: User,
    of_others: Mutex<HashMap<User, Arc<Self>>>,
    state: watch::Sender<LinkState>,
    kept: AtomicBool,
    stopped: CancellationToken,
}

struct LinkState {
    status: ServerStatus,
    /// When the status was set, or the connection last used.
    since: Instant,
    /// Runs wait for the server until then, so a slow one delays the first run only.
    awaited_until: Instant,
    connection: Option<Arc<Connection>>,
    /// They outlive the connection: calling one is what connects again.
    tools: Vec<ImportedTool>,
    other_items: Vec<Shared>,
    /// The changes to its list that the server has announced, and how many of them `tools` reflects.
    announced: u64,
    listed: u64,
}

impl LinkState {
    fn is_settled(&self) -> bool {
        match &self.connection {
            Some(connection) => self.listed == self.announced && !connection.is_closed(),
            None => self.status != ServerStatus::Connecting,
        }
    }
}

impl Link {
    pub(super) fn new(server: McpServer, context: Arc<ClientContext>) -> Arc<Self> {
        context.redactor.add_credentials(server.headers().iter().chain(server.env()));
        if let Some(secret) = server.oauth().secret() {
            context.redactor.add(secret);
        }
        Self::for_user(server, context, User::Owner, CancellationToken::new())
    }

    fn for_user(server: McpServer, context: Arc<ClientContext>, user: User, stopped: CancellationToken) -> Arc<Self> {
        let now = Instant::now();
        let state = watch::Sender::new(LinkState {
            status: ServerStatus::Idle,
            since: now,
            awaited_until: now,
            connection: None,
            tools: Vec::new(),
            other_items: Vec::new(),
            announced: 0,
            listed: 0,
        });
        Arc::new(Self {
            server,
            context,
            user,
            of_others: Mutex::default(),
            state,
            kept: AtomicBool::new(false),
            stopped,
        })
    }

    pub(super) fn server(&self) -> &McpServer {
        &self.server
    }

    pub(super) fn status(&self) -> ServerStatus {
        self.state.borrow().status.clone()
    }

    pub(super) fn tools(&self) -> Vec<ImportedTool> {
        let copy = |known: &ImportedTool| ImportedTool {
            server: known.server.clone(),
            tool: known.tool.clone(),
            says_read_only: known.says_read_only,
        };
        self.state.borrow().tools.iter().map(copy).collect()
    }

    pub(super) fn other_items(&self) -> Vec<Shared> {
        self.state.borrow().other_items.clone()
    }

    pub(super) fn forget_failure(&self) {
        self.state.send_modify(|state| {
            if let ServerStatus::Failed(_) = state.status {
                state.status = ServerStatus::Idle;
            }
        });
    }

    pub(super) fn stop(&self) {
        self.stopped.cancel();
    }

    pub(super) async fn keep_connected(self: &Arc<Self>) {
        self.kept.store(true, Ordering::Relaxed);
        self.start(REST);
        let deadline = self.state.borrow().awaited_until;
        let _ = timeout_at(deadline, self.settled()).await;
    }

    pub(super) async fn connect(self: &Arc<Self>) {
        let is_lost = |state: &LinkState| state.connection.as_ref().is_some_and(|connection| connection.is_closed());
        let _ = self.state.subscribe().wait_for(|state| !is_lost(state)).await;
        self.start(Duration::ZERO);
        // Connecting has this limit itself; the margin lets its reason arrive.
        let _ = timeout(self.patience().saturating_add(MARGIN), self.settled()).await;
    }

    /// Where there are logins, each user has a connection of their own, so that nobody acts with another's token.
    async fn for_caller(self: Arc<Self>, user: User) -> Arc<Self> {
        if user == User::Owner || !(self.has_login(&User::Owner).await || self.has_login(&user).await) {
            return self;
        }
        let mut links = self.of_others.lock();
        // One that is connecting, connected or in a call has another holder.
        links.retain(|_, link| Arc::strong_count(link) > 1);
        let new =
            || Self::for_user(self.server.clone(), self.context.clone(), user.clone(), self.stopped.child_token());
        links.entry(user.clone()).or_insert_with(new).clone()
    }

    #[cfg(feature = "http")]
    async fn has_login(&self, user: &User) -> bool {
        let Some(tokens) = self.context.tokens_of(&self.server, user) else { return false };
        tokens.file.exists().await
    }

    #[cfg(not(feature = "http"))]
    async fn has_login(&self, _: &User) -> bool {
        false
    }

    async fn ask(self: &Arc<Self>, asked: &Asked, call: Call) -> Output {
        let live = || self.state.borrow().connection.clone().filter(|connection| !connection.is_closed());
        if live().is_none() {
            self.connect().await;
        }
        let name = self.server.name();
        let Some(connection) = live() else {
            return Output::error(format!("the MCP server `{name}` can't be used ({})", self.status()));
        };
        let user = User::of(&call);
        let result = connection.ask(asked, call).await;
        self.state.send_modify(|state| state.since = Instant::now());
        result.unwrap_or_else(|reason| {
            Output::error(format!("the MCP server `{name}` {}", self.explained(&reason, &user)))
        })
    }

    async fn settled(&self) {
        let _ = self.state.subscribe().wait_for(LinkState::is_settled).await;
    }

    fn patience(&self) -> Duration {
        self.server.timeout().unwrap_or(self.context.limits.call_time)
    }

    /// Begins to connect, unless that is under way or done, or failed less than `rest` ago.
    fn start(self: &Arc<Self>, rest: Duration) {
        let wanted = self.server.is_enabled() && !self.stopped.is_cancelled();
        let started = self.state.send_if_modified(|state| {
            match state.status {
                ServerStatus::Idle if wanted => state.awaited_until = self.wait_from_now(),
                ServerStatus::Failed(_) if wanted && state.since.elapsed() >= rest => {}
                _ => return false,
            }
            state.status = ServerStatus::Connecting;
            true
        });
        if started {
            self.context.tasks.spawn(self.clone().live());
        }
    }

    fn wait_from_now(&self) -> Instant {
        Instant::now() + self.context.limits.server_wait.min(self.patience().saturating_add(MARGIN))
    }

    /// One connection, from start to end.
    async fn live(self: Arc<Self>) {
        let opening =
            async { timeout(self.patience(), self.open()).await.unwrap_or(Err(ServerError::TooSlow(self.patience()))) };
        let Some(opened) = self.stopped.run_until_cancelled(opening).await else { return self.ended(None) };
        let mut owner = match opened {
            Ok(owner) => owner,
            Err(error) => return self.ended(Some(error)),
        };
        let connection = owner.connection();
        let failure = tokio::select! {
            reason = owner.until_lost() => Some(reason),
            () = self.follow_list(&connection) => None,
            () = self.until_idle(&connection) => None,
            () = self.stopped.cancelled() => None,
        };
        let may_still_answer = matches!(failure, Some(ServerError::SessionLost));
        self.ended(failure);
        if may_still_answer {
            self.stopped.run_until_cancelled(connection.drain()).await;
        }
        owner.close().await;
    }

    async fn open(self: &Arc<Self>) -> Result<ConnectionOwner, ServerError> {
        let link = Arc::downgrade(self);
        let announce = Arc::new(move || {
            let Some(link) = link.upgrade() else { return };
            link.state.send_modify(|state| {
                if state.is_settled() {
                    state.awaited_until = link.wait_from_now();
                }
                state.announced += 1;
            });
        });
        let owner = ConnectionOwner::open(&self.server, &self.context, &self.user, announce).await?;
        self.list(&owner.connection()).await?;
        Ok(owner)
    }

    async fn list(self: &Arc<Self>, connection: &Arc<Connection>) -> Result<(), ServerError> {
        let announced = self.state.borrow().announced;
        if self.user == User::Owner {
            self.import(connection).await?;
        }
        self.state.send_modify(|state| {
            state.status = ServerStatus::Connected;
            state.since = Instant::now();
            state.connection = Some(connection.clone());
            state.listed = announced;
        });
        Ok(())
    }

    async fn import(self: &Arc<Self>, connection: &Connection) -> Result<(), ServerError> {
        let (forward, patience) = (self.forward(), self.context.limits.server_wait.min(self.patience()) / 2);
        let tools = import::tools(&self.server, connection.list(List::Tools).await?, &forward);
        let other_items = Source { server: &self.server, connection, forward: &forward, patience }.items().await;
        self.state.send_if_modified(|state| {
            (state.tools, state.other_items) = (tools, other_items);
            false
        });
        // The agent hears first, so that whoever waits for this list finds it in the catalog.
        (self.context.changed)();
        Ok(())
    }

    /// A tool outlives its link in the views that still list it, so it holds the link weakly.
    fn forward(self: &Arc<Self>) -> Forward {
        let link = Arc::downgrade(self);
        Arc::new(move |asked, call| {
            let link = link.upgrade();
            Box::pin(async move {
                let link = link.ok_or("this tool's MCP server has been removed")?.for_caller(User::of(&call)).await;
                Ok(link.ask(&asked, call).await)
            })
        })
    }

    async fn follow_list(self: &Arc<Self>, connection: &Arc<Connection>) {
        loop {
            let _ = self.state.subscribe().wait_for(|state| state.listed != state.announced).await;
            let announced = self.state.borrow().announced;
            let listed = timeout(self.patience(), self.list(connection)).await;
            if let Err(reason) = listed.unwrap_or(Err(ServerError::Silent)) {
                let (name, reason) = (self.server.name(), self.cleaned(&reason));
                tracing::warn!("the MCP server `{name}` announced new tools but {reason}; its old list stays");
                self.state.send_modify(|state| state.listed = announced);
            }
            sleep(BETWEEN_LISTINGS).await;
        }
    }

    async fn until_idle(&self, connection: &Connection) {
        loop {
            let left = IDLE.saturating_sub(self.state.borrow().since.elapsed());
            if left.is_zero() && !self.kept.load(Ordering::Relaxed) && !connection.is_busy() {
                return;
            }
            sleep(if left.is_zero() { IDLE } else { left }).await;
        }
    }

    fn ended(&self, failure: Option<ServerError>) {
        let failure = failure.map(|reason| self.explained(&reason, &self.user));
        if let Some(reason) = &failure {
            tracing::warn!("the MCP server `{}` {reason}", self.server.name());
        }
        let status = failure.map_or(ServerStatus::Idle, |reason| ServerStatus::Failed(format!("it {reason}")));
        self.state.send_modify(|state| {
            state.status = status;
            state.since = Instant::now();
            state.connection = None;
        });
        if self.user == User::Owner && !self.stopped.is_cancelled() {
            (self.context.changed)();
        }
    }

    /// With the command that mends it, if this user needs to log in.
    fn explained(&self, error: &ServerError, user: &User) -> String {
        let reason = self.cleaned(error);
        if !error.wants_login() {
            return reason;
        }
        if self.server.headers().iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization")) {
            return format!("{reason}; check the entry's `headers`");
        }
        let whose = user.participant().map(|name| format!(" --participant {}", printable(name))).unwrap_or_default();
        let command = format!("{} login {}{whose}", helve_core::command_line::program::name(), self.server.name());
        format!("{reason}; log in with `{command}`, or check the entry's `headers`")
    }

    /// A server's or a library's words, fit to show. An address may carry a key in its query.
    fn cleaned(&self, error: &ServerError) -> String {
        let mut reason = self.context.redactor.text(&error.to_string()).into_owned();
        if let Some((_, query)) = self.server.url().and_then(|url| url.split_once('?')) {
            reason = reason.replace(&format!("?{}", self.context.redactor.text(query)), "");
        }
        printable(&shortened(&reason, 2000)).into_owned()
    }
}
