//! The listener and its routes.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use tokio::net::TcpListener;

use super::access::{self, Access};
use super::site::Site;
use super::{approvals, catalogs, extensions, live, sessions, tools, workflows};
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

    /// Serves until `stop` resolves.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let agent = &self.site.agent;
        let router = Router::new()
            .nest(self.access.prefix(), pages())
            .layer(DefaultBodyLimit::max(agent.limits().message_bytes))
            .layer(axum::middleware::from_fn_with_state(self.access.clone(), access::guard))
            .with_state(self.site.clone());
        let serving = async {
            let (ended, ()) = tokio::join!(axum::serve(self.listener, router).into_future(), agent.connect_servers());
            ended.map_err(|error| {
                ErrorKind::Failed.because(format!("can't serve the console: {error}")).with_source(error)
            })
        };
        tokio::select! {
            ended = serving => ended,
            () = stop => Ok(()),
        }
    }
}

/// All pages are siblings, so that relative links work under the secret prefix.
fn pages() -> Router<Arc<Site>> {
    let asset = |kind: &'static str, body: &'static str| get(move || async move { ([(CONTENT_TYPE, kind)], body) });
    Router::new()
        .route("/extensions", get(extensions::list))
        .route("/extension", get(extensions::show).post(extensions::act))
        .route("/tools", get(tools::palette))
        .route("/tool", get(tools::inspect).post(tools::test))
        .route("/catalogs", get(catalogs::show))
        .route("/approvals", get(approvals::list).post(approvals::answer))
        .route("/sessions", get(sessions::list))
        .route("/session", get(sessions::show))
        .route("/workflows", get(workflows::list))
        .route("/workflow", get(workflows::show).post(workflows::run))
        .route("/answer", post(live::answer))
        .route("/console.css", asset("text/css; charset=utf-8", include_str!("assets/console.css")))
        .route("/console.js", asset("text/javascript; charset=utf-8", include_str!("assets/console.js")))
}
