//! A local page on which to see, set up and try an agent's extensions. It is built from the catalogs,
//! the schemas and the manuals, so an extension needs no code for it.

mod access;
mod approvals;
mod catalogs;
mod extensions;
mod form;
mod live;
mod markdown;
mod page;
mod sessions;
mod tools;
mod workflows;

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use helve::Connection;
use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::{Agent, Error, ErrorKind};

/// The console of one agent, listening on loopback. Whoever opens it acts as the agent's owner.
pub struct Console {
    listener: TcpListener,
    site: Arc<Site>,
    url: String,
}

struct Site {
    agent: Agent,
    access: access::Access,
    questions: live::Questions,
    /// What each extension's `#[connect]` last found, which its settings form offers.
    found: Mutex<HashMap<String, Connection>>,
}

impl Console {
    /// Listens on this port of 127.0.0.1, or with 0 on any that is free.
    pub async fn bind(agent: Agent, port: u16) -> Result<Self, Error> {
        let failed =
            |error: io::Error| ErrorKind::Configuration.because(format!("can't listen on port {port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let (access, url) = access::Access::new(listener.local_addr().map_err(failed)?);
        Ok(Self {
            listener,
            url,
            site: Arc::new(Site { agent, access, questions: Default::default(), found: Default::default() }),
        })
    }

    /// The address to open. Its token lets one browser in, once.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Serves until `stop` resolves.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let asset = |kind: &'static str, body: &'static str| get(move || async move { ([(CONTENT_TYPE, kind)], body) });
        // All pages are siblings, so that relative links work under the secret prefix.
        let pages = Router::new()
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
            .route("/console.js", asset("text/javascript; charset=utf-8", include_str!("assets/console.js")));
        let router = Router::new()
            .nest(self.site.access.prefix(), pages)
            .layer(DefaultBodyLimit::max(self.site.agent.limits().message_bytes))
            .layer(axum::middleware::from_fn_with_state(self.site.clone(), access::guard))
            .with_state(self.site.clone());
        let agent = &self.site.agent;
        let serving =
            async { tokio::join!(axum::serve(self.listener, router).into_future(), agent.connect_servers()).0 };
        tokio::select! {
            ended = serving => ended.map_err(|error| ErrorKind::Failed.because(format!("can't serve the console: {error}"))),
            () = stop => Ok(()),
        }
    }
}
