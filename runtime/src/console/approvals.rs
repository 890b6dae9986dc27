//! The calls that wait for an answer.

use askama::Template;
use axum::Form;
use axum::extract::State;
use serde::Deserialize;

use super::Site;
use super::page::{Flash, Problem, Reply, Shared, pretty};
use crate::PendingApproval;

#[derive(Template)]
#[template(path = "approvals.html")]
struct Page {
    flash: Option<Flash>,
    /// Each with its arguments as text.
    pending: Vec<(PendingApproval, String)>,
}

#[derive(Deserialize)]
pub(super) struct Answered {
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
    site.render(&Page {
        flash,
        pending: pending.into_iter().map(|it| (pretty(it.args()), it)).map(|(args, it)| (it, args)).collect(),
    })
}

pub(super) async fn list(State(site): Shared) -> Reply {
    page(&site, None).await
}

pub(super) async fn answer(State(site): Shared, Form(Answered { id, action }): Form<Answered>) -> Reply {
    let (agent, owner) = (&site.agent, site.agent.owner());
    let flash = match action {
        Action::Deny => Flash::of(agent.deny(&id, owner).await.map(|()| "Denied.".to_owned())),
        Action::Approve => match agent.approve(&id, owner).await {
            Ok(output) => Flash { is_good: !output.is_error(), text: format!("Approved.\n{}", output.to_text()) },
            Err(why) => Flash::of(Err(why)),
        },
    };
    page(&site, Some(flash)).await
}
