//! The listener and its routes.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use tokio::net::TcpListener;

use super::access::{self, Access};
use super::site::Site;
use super::{
    approvals, assets, canvas, catalogs, chat_message, chat_page, extensions, following, jobs, readings, servers,
    sessions, tools, workflows,
};
use crate::{Agent, Error, ErrorKind};

/// The console of one agent, listening on loopback. Whoever opens it acts as the agent's owner.
///
/// ```no_run
/// # async fn serve(agent: helve_runtime::Agent) -> Result<(), helve_runtime::Error> {
/// let console = helve_runtime::console::Console::bind(agent, 0).await?;
/// println!("Open {}", console.url());
/// console.serve(std::future::pending()).await
/// # }
/// ```
pub struct Console {
    listener: TcpListener,
    access: Arc<Access>,
    site: Arc<Site>,
}

impl Console {
    /// Listens on this port of 127.0.0.1, or with 0 on any that is free.
    pub async fn bind(agent: Agent, port: u16) -> Result<Self, Error> {
        let failed = |error: io::Error| {
            ErrorKind::Configuration.because(format!("can't listen on port {port}: {error}")).with_source(error)
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let access = Access::new(listener.local_addr().map_err(failed)?);
        Ok(Self { listener, access: Arc::new(access), site: Arc::new(Site::new(agent)) })
    }

    /// The address to open. Its token lets one browser in, once.
    pub fn url(&self) -> &str {
        self.access.url()
    }

    /// Makes addresses for more browsers.
    #[cfg(feature = "cli")]
    pub(crate) fn addresses(&self) -> impl Fn() -> String + use<> {
        let access = self.access.clone();
        move || access.new_url()
    }

    /// Serves until `stop` resolves, and then ends the calls and chats that it started.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let agent = &self.site.agent;
        let router = Router::new()
            .nest(self.access.prefix(), pages())
            .layer(DefaultBodyLimit::max(agent.limits().message_bytes))
            .layer(axum::middleware::from_fn_with_state(self.access.clone(), access::guard))
            .with_state(self.site.clone());
        let serving = async {
            let serve = axum::serve(self.listener, router).into_future();
            let (ended, (), ()) = tokio::join!(serve, agent.connect_servers(), following::follow(&self.site));
            ended.map_err(|error| {
                ErrorKind::Failed.because(format!("can't serve the console: {error}")).with_source(error)
            })
        };
        let ended = tokio::select! {
            ended = serving => ended,
            () = stop => Ok(()),
        };
        self.site.jobs.stop_all();
        self.site.chats.close_all().await;
        ended
    }
}

/// All pages are siblings, so that relative links work under the secret prefix.
fn pages() -> Router<Arc<Site>> {
    Router::new()
        .route("/extensions", get(extensions::list))
        .route("/extension", get(extensions::show).post(extensions::act))
        .route("/tools", get(tools::palette))
        .route("/tool", get(tools::inspect).post(tools::test))
        .route("/resources", get(readings::resources))
        .route("/resource", get(readings::resource).post(readings::read))
        .route("/templates", get(readings::templates))
        .route("/template", get(readings::template).post(readings::expand))
        .route("/servers", get(servers::list).post(servers::act))
        .route("/catalogs", get(catalogs::show))
        .route("/approvals", get(approvals::list).post(approvals::answer))
        .route("/approval", get(approvals::show))
        .route("/sessions", get(sessions::list))
        .route("/session", get(sessions::show))
        .route("/picture", get(sessions::picture))
        .route("/chat", get(chat_page::show).post(chat_message::send))
        .route("/chat-news", get(chat_page::news))
        .route("/chat-control", post(chat_page::control))
        .route("/chat-completions", get(chat_message::completions))
        .route("/chat-request", get(chat_page::request))
        .route("/workflows", get(workflows::list).post(workflows::create))
        .route("/workflow", get(workflows::show).post(workflows::run))
        .route("/workflow-waiting", get(workflows::waiting))
        .route("/canvas", get(canvas::open).post(canvas::save))
        .route("/canvas-check", post(canvas::check))
        .route("/canvas-test", post(canvas::test))
        .route("/job", get(jobs::news))
        .route("/stop", post(jobs::stop))
        .route("/answer", post(jobs::answer))
        .route("/status", get(following::status))
        .merge(assets::routes())
}
