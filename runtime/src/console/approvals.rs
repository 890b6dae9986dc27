//! The calls that wait for an answer.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use helve::{Failure, Output};
use helve_core::pipeline::Caller;
use serde::Deserialize;

use super::attempts::Flash;
use super::filters;
use super::job::{Job, Stopping, Update};
use super::page::{Client, Named, Problem, Reply, Shared, address, refusal, render};
use super::person::Answers;
use super::rendering::pretty;
use super::site::Site;
use crate::host::Audience;
use crate::{Agent, PendingApproval, flow};

#[derive(Template)]
#[template(path = "approvals.html")]
struct List {
    flash: Option<Flash>,
    pending: Vec<PendingApproval>,
}

/// What came of an answer. It has no buttons, so a second click approves nothing.
#[derive(Template)]
#[template(path = "approval.html")]
struct Answered {
    id: String,
    is_known: bool,
}

/// Cards for a page that answers in place.
#[derive(Template)]
#[template(path = "pending.html")]
pub(super) struct Cards {
    pub(super) pending: Vec<PendingApproval>,
}

#[derive(Deserialize)]
pub(super) struct Verdict {
    id: String,
    action: Action,
    #[serde(default)]
    reason: String,
    /// The job as which a page wants to follow it.
    job: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Approve,
    Deny,
}

async fn page(site: &Site, flash: Option<Flash>) -> Reply {
    let pending = site.agent.approvals(site.agent.owner()).await.map_err(Problem::failed)?;
    render(site, &List { flash, pending })
}

pub(super) async fn list(State(site): Shared) -> Reply {
    page(&site, None).await
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    render(&site, &Answered { is_known: site.jobs.latest(&format!("approval:{name}")).is_some(), id: name })
}

pub(super) async fn answer(State(site): Shared, client: Client, Form(verdict): Form<Verdict>) -> Reply {
    if client == Client::Program {
        return page(&site, Some(answer_and_wait(&site.agent, verdict).await)).await;
    }
    let (id, name) = (verdict.id.clone(), verdict.job.clone().unwrap_or_else(|| format!("approval:{}", verdict.id)));
    // A repeated answer must not put its refusal in the place of the first one's result.
    let is_repeated = site.jobs.latest(&name).is_some() && !is_pending(&site.agent, &id).await;
    let job = Job::new(&site.agent, name, Answers::NodesWait, Stopping::Never);
    let has_started = !is_repeated && site.jobs.start_alone(&job, carry_out(site.agent.clone(), job.clone(), verdict));
    Ok(match client {
        Client::Script if has_started => StatusCode::NO_CONTENT.into_response(),
        Client::Script => refusal(&site, "It has been answered, or an earlier call is still running."),
        _ => Redirect::to(&address("approval", &id)).into_response(),
    })
}

async fn is_pending(agent: &Agent, id: &str) -> bool {
    agent.approvals(agent.owner()).await.is_ok_and(|all| all.iter().any(|call| call.id() == id))
}

async fn carry_out(agent: Agent, job: Arc<Job>, Verdict { id, action, reason, .. }: Verdict) -> Output {
    if let Action::Deny = action {
        let denied = |()| Output::error("Denied. The call did not run.").with_failure(Failure::Refused);
        return agent.deny_because(&id, agent.owner(), &reason).await.map_or_else(Output::error, denied);
    }
    let (of_call, of_nodes) = (job.story.clone(), job.story.clone());
    let host = Caller::clone(&agent.owners_context());
    let audience = Audience {
        host: host.with_approver(Some(job.person.clone())).with_ui(Some(job.person.clone())),
        progress: Some(Arc::new(move |event| of_call.add_event(event.into_inner()))),
        resume: flow::resumer(Arc::new(move |event| of_nodes.add(Update::Node(event)))),
    };
    agent.approve_before(&id, agent.owner(), audience).await.unwrap_or_else(Output::error)
}

async fn answer_and_wait(agent: &Agent, Verdict { id, action, reason, .. }: Verdict) -> Flash {
    let answered = match action {
        Action::Deny => agent.deny_because(&id, agent.owner(), &reason).await.map(|()| Flash::good("Denied.")),
        Action::Approve => agent
            .approve(&id, agent.owner())
            .await
            .map(|output| Flash { is_good: !output.is_error(), text: format!("Approved.\n{}", output.to_text()) }),
    };
    answered.unwrap_or_else(Flash::bad)
}
