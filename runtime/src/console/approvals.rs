//! The calls that wait for an answer.

use askama::Template;
use axum::Form;
use axum::extract::State;
use serde::Deserialize;

use super::filters;
use super::page::{Flash, Problem, Reply, Shared, render};
use super::site::{Site, pretty};
use crate::PendingApproval;

#[derive(Template)]
#[template(path = "approvals.html")]
struct Page {
    flash: Option<Flash>,
    pending: Vec<PendingApproval>,
}

#[derive(Deserialize)]
pub(super) struct Verdict {
    id: String,
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Approve,
    Deny,
}

async fn page(site: &Site, flash: Option<Flash>) -> Reply {
    let pending = site.agent.approvals(site.agent.owner()).await.map_err(Problem::failed)?;
    render(site, &Page { flash, pending })
}

pub(super) async fn list(State(site): Shared) -> Reply {
    page(&site, None).await
}

pub(super) async fn answer(State(site): Shared, Form(Verdict { id, action }): Form<Verdict>) -> Reply {
    let (agent, owner) = (&site.agent, site.agent.owner());
    let flash = match action {
        Action::Deny => match agent.deny(&id, owner).await {
            Ok(()) => Flash::good("Denied."),
            Err(why) => Flash::bad(why),
        },
        Action::Approve => match agent.approve(&id, owner).await {
            Ok(output) => Flash { is_good: !output.is_error(), text: format!("Approved.\n{}", output.to_text()) },
            Err(why) => Flash::bad(why),
        },
    };
    page(&site, Some(flash)).await
}
