//! Keeps the agent in step with its folder while the console runs, and says what is amiss there.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use helve_core::disk::read_text;
use helve_core::ids::sha256_hex;
use helve_core::settings::Document;
use serde_json::{Value, json};

use super::page::{Shared, blocking};
use super::site::Site;
use crate::Event;
use crate::flow::Workflow;

const LOOK_EVERY: Duration = Duration::from_secs(1);
const AGENT_FILES: [&str; 3] = ["agent.json", "capabilities.json", "mcp.json"];
/// The built-in extension that makes tools of workflows.
const FLOWS: &str = "helve-flows";

pub(super) async fn follow(site: &Arc<Site>) {
    tokio::join!(keep_servers_connected(site), follow_workflows(site), keep_notices(site));
}

/// A server that is added to `mcp.json` would otherwise stay idle until a run needs it.
async fn keep_servers_connected(site: &Site) {
    let mut seen = site.agent.generation();
    loop {
        let servers = site.agent.catalog::<helve::catalog::McpServer>();
        if servers.list().any(|server| site.agent.server_status(server.name()) == helve::catalog::ServerStatus::Idle) {
            let agent = site.agent.clone();
            tokio::spawn(async move { agent.connect_servers().await });
        }
        tokio::time::sleep(LOOK_EVERY).await;
        seen = site.agent.changed(seen).await;
    }
}

async fn follow_workflows(site: &Arc<Site>) {
    let mut known = blocking(site, workflows_digest).await;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        site.chats.close_unwatched().await;
        let now = blocking(site, workflows_digest).await;
        if now != known {
            known = now;
            if let Err(error) = reload_workflows(site).await {
                site.agent.core().notice(&error.to_string());
            }
        }
    }
}

pub(super) async fn reload_workflows(site: &Site) -> Result<(), crate::Error> {
    site.agent.reload(Some(FLOWS)).await
}

async fn keep_notices(site: &Arc<Site>) {
    let mut events = site.agent.events();
    while let Some(event) = events.next().await {
        if let Event::Notice { text, .. } = event {
            // The agent logs its notices only while nobody reads them.
            tracing::warn!("{text}");
            let files = blocking(site, settings_digest).await;
            *site.notice.lock() = Some((files, text));
        }
    }
}

fn digest(site: &Site, paths: impl Iterator<Item = impl AsRef<Path>>) -> String {
    let read = |path: &Path| (path.to_owned(), read_text(path, site.agent.limits().settings_bytes).ok());
    sha256_hex(format!("{:?}", paths.map(|path| read(path.as_ref())).collect::<Vec<_>>()))
}

fn workflows_digest(site: &Site) -> String {
    digest(site, site.agent.folder().and_then(|folder| Workflow::saved_in(folder).ok()).into_iter().flatten())
}

fn settings_digest(site: &Site) -> String {
    let Some(folder) = site.agent.folder() else { return String::new() };
    let of_extensions = site
        .agent
        .extensions()
        .into_iter()
        .flat_map(|info| ["config", "secrets"].map(|kind| helve_core::settings::file_of(info.name(), kind)));
    digest(site, AGENT_FILES.map(String::from).into_iter().chain(of_extensions).map(|file| folder.join(file)))
}

/// Reads files, so it belongs off the executor.
pub(super) fn warnings(site: &Site) -> Vec<String> {
    let mut warnings = site.agent.warnings();
    let paths = site.agent.folder().into_iter().flat_map(|folder| AGENT_FILES.map(|file| folder.join(file)));
    let broken: Vec<_> = paths.filter_map(|path| Document::read(&path, site.agent.limits()).err()).collect();
    let notice = site.notice.lock().clone().filter(|(files, _)| broken.is_empty() && *files == settings_digest(site));
    // Why an extension isn't set up is said beside its form.
    let not_set_up: Vec<_> = site.agent.extensions().into_iter().filter(|info| !info.is_enabled()).collect();
    let notice =
        notice.filter(|(_, text)| !not_set_up.iter().filter_map(|info| info.reason()).any(|it| text.contains(it)));
    for text in broken.iter().map(|error| site.redacted(error)).chain(notice.map(|(_, text)| text)) {
        if !warnings.iter().any(|known| known.contains(&text) || text.contains(known)) {
            warnings.push(text);
        }
    }
    warnings
}

/// What every page shows around its content.
pub(super) async fn status(State(site): Shared) -> Json<Value> {
    let approvals = site.agent.approvals(site.agent.owner()).await.map_or(0, |pending| pending.len());
    Json(json!({ "warnings": blocking(&site, warnings).await, "approvals": approvals }))
}
