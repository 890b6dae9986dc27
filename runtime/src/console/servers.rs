//! MCP servers: where each stands, reconnecting, and logging in.

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use helve::catalog::{McpServer, ServerStatus};
use helve_core::agent::imported_names;
use serde::Deserialize;

use super::filters;
use super::page::{Reply, Shared, render};
use super::site::{LoginState, Site};
use crate::listing::{self, Kind, Listed};

#[derive(Template)]
#[template(path = "servers.html")]
struct Page {
    servers: Vec<Row>,
}

struct Row {
    listed: Listed,
    status: ServerStatus,
    tools: usize,
    can_log_in: bool,
    /// Where the person is to go on with a login.
    issuer: Option<String>,
    login_error: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Wish {
    name: String,
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Reconnect,
    #[cfg(feature = "http")]
    Login,
    #[cfg(feature = "http")]
    Logout,
}

pub(super) async fn list(State(site): Shared) -> Reply {
    let servers = listing::items(&site.agent, Kind::McpServers).into_iter().map(|listed| row(&site, listed)).collect();
    render(&site, &Page { servers })
}

fn row(site: &Site, listed: Listed) -> Row {
    let (name, prefix) = (&listed.id, imported_names::prefix(&listed.id));
    let (issuer, login_error) = match site.logins.lock().get(name) {
        Some(LoginState::AtIssuer { url, .. }) => (Some(url.clone()), None),
        Some(LoginState::Failed(why)) => (None, Some(why.clone())),
        None => (None, None),
    };
    let is_remote = site.agent.catalog::<McpServer>().get(name).is_some_and(|server| server.url().is_some());
    Row {
        status: site.agent.server_status(name),
        tools: site.agent.tools().list().filter(|tool| tool.name().starts_with(&prefix)).count(),
        can_log_in: is_remote && cfg!(feature = "http"),
        issuer,
        login_error,
        listed,
    }
}

pub(super) async fn act(State(site): Shared, Form(Wish { name, action }): Form<Wish>) -> Reply {
    match action {
        Action::Reconnect => site.reconnect(&name),
        #[cfg(feature = "http")]
        Action::Login => super::login::begin(&site, name).await,
        #[cfg(feature = "http")]
        Action::Logout => super::login::end(&site, name).await,
    }
    Ok(Redirect::to("servers").into_response())
}
