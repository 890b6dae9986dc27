//! The owner's OAuth login to an MCP server.
//!
//! The issuer sends the browser back to a port of its own, as it must not learn the console's secret path.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::routing::get;
use helve::catalog::McpServer;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::site::{LoginState, Site};
use crate::mcp::Login;

const PATIENCE: Duration = Duration::from_secs(600);

pub(super) async fn begin(site: &Arc<Site>, server: String) {
    forget(site, &server);
    let state = start(site, &server).await.unwrap_or_else(|why| LoginState::Failed(why.to_string()));
    site.logins.lock().insert(server, state);
}

pub(super) async fn end(site: &Site, server: String) {
    forget(site, &server);
    let failure = match site.agent.logout(&server, site.agent.owner()).await {
        Ok(true) => return site.reconnect(&server),
        Ok(false) => "There was no login to it.".to_owned(),
        Err(why) => why.to_string(),
    };
    site.logins.lock().insert(server, LoginState::Failed(failure));
}

fn forget(site: &Site, server: &str) {
    if let Some(LoginState::AtIssuer { waiting, .. }) = site.logins.lock().remove(server) {
        waiting.abort();
    }
}

async fn start(site: &Arc<Site>, server: &str) -> helve::Result<LoginState> {
    let agent = &site.agent;
    let port = agent.catalog::<McpServer>().get(server).and_then(|server| server.oauth().callback_port()).unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.map_err(|error| format!("can't listen on port {port}: {error}"))?;
    let origin = format!("http://{}", listener.local_addr()?);
    let login = agent.login(server, agent.owner(), &format!("{origin}/callback")).await?;
    let url = login.url().to_owned();
    if !url.starts_with("https://") && !url.starts_with("http://") {
        return Err("its issuer's page is not on the web".into());
    }
    let (site, server) = (site.clone(), server.to_owned());
    let waiting = tokio::spawn(async move {
        let finished = tokio::time::timeout(PATIENCE, finish(login, listener, origin)).await;
        match finished.unwrap_or_else(|_| Err("nobody logged in within ten minutes".into())) {
            Ok(()) => {
                site.logins.lock().remove(&server);
                site.reconnect(&server);
            }
            Err(why) => drop(site.logins.lock().insert(server, LoginState::Failed(why.to_string()))),
        }
    });
    Ok(LoginState::AtIssuer { url, waiting: waiting.abort_handle() })
}

async fn finish(login: Login, listener: TcpListener, origin: String) -> helve::Result<()> {
    let (sender, mut addresses) = mpsc::channel(8);
    let callback = move |uri: Uri| async move {
        let _ = sender.try_send(format!("{origin}{uri}"));
        (StatusCode::OK, "You can close this tab. The console's Servers page says how the login went.")
    };
    let done = CancellationToken::new();
    let _close_the_port = done.clone().drop_guard();
    let serving = axum::serve(listener, Router::new().route("/callback", get(callback)));
    tokio::spawn(serving.with_graceful_shutdown(done.cancelled_owned()).into_future());
    while let Some(address) = addresses.recv().await {
        if login.is_answered_by(&address) {
            return Ok(login.finish(&address).await?);
        }
    }
    Err("the port for the issuer's answer was closed".into())
}
