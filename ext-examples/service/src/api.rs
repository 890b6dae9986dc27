//! The routes.

use std::time::Duration;

use axum::extract::{FromRequestParts, MatchedPath, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::StreamExt;
use helve_runtime::{Agent, PendingApproval, PromptBuilder, Session, SessionInfo, Stop, Transcript};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::budgets::Budgets;
use crate::refusal::Refusal;

/// How long a session stays open after a request, with its events, for the next.
const LINGER: Duration = Duration::from_secs(5);
/// A stream keeps its session on this replica, so it is ended now and then. A browser connects again by itself.
const LONGEST_STREAM: Duration = Duration::from_secs(60);

type Answer<T> = Result<T, Refusal>;

#[derive(Clone)]
pub struct App {
    pub agent: Agent,
    pub budgets: Budgets,
    pub stopping: CancellationToken,
}

pub fn routes(app: App) -> Router {
    Router::new()
        .route("/sessions", get(sessions))
        .route("/sessions/{id}", get(transcript).delete(delete))
        .route("/sessions/{id}/messages", post(say))
        .route("/sessions/{id}/ticket", post(ticket))
        .route("/sessions/{id}/events", get(events))
        .route("/approvals", get(approvals))
        .route("/approvals/{id}", post(answer_approval))
        .route_layer(middleware::from_fn(traced))
        .with_state(app)
}

async fn traced(route: MatchedPath, request: Request, next: Next) -> Response {
    let (name, headers) = (format!("{} {}", request.method(), route.as_str()), request.headers().clone());
    helve_runtime::otel::serve(&name, &headers, next.run(request)).await
}

/// Whoever the header `x-user` names. That is believed, so a proxy in front must set it once it has checked a login.
struct User(String);

impl FromRequestParts<App> for User {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &App) -> Answer<Self> {
        let name = request.headers.get("x-user").and_then(|name| name.to_str().ok()).unwrap_or_default();
        if (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Ok(Self(name.to_owned()));
        }
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "send `x-user: NAME`, with up to 64 letters, digits and `-`"))
    }
}

/// A request's share of a session. The last to be dropped closes that, once it is idle.
struct Joined(Session);

impl Drop for Joined {
    fn drop(&mut self) {
        let session = self.0.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LINGER).await;
            if let Err(error) = session.leave().await {
                tracing::warn!("{error}");
            }
        });
    }
}

impl App {
    async fn join(&self, user: &User, id: &str) -> Answer<Joined> {
        Ok(Joined(self.agent.session().id(id).participant(&user.0).join().await?))
    }

    async fn within_budget(&self, user: &User, prompt: PromptBuilder) -> Answer<PromptBuilder> {
        match self.budgets.left_for(&user.0).await.map_err(Refusal::unavailable)? {
            0 => Err(over_budget()),
            left => Ok(prompt.token_budget(left)),
        }
    }
}

fn over_budget() -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, "you have used today's tokens")
}

async fn sessions(State(app): State<App>, user: User) -> Answer<Json<Vec<SessionInfo>>> {
    Ok(Json(app.agent.sessions(&user.0).await?))
}

async fn transcript(State(app): State<App>, user: User, Path(id): Path<String>) -> Answer<Json<Transcript>> {
    Ok(Json(app.agent.transcript_for(&id, &user.0).await?))
}

async fn delete(State(app): State<App>, user: User, Path(id): Path<String>) -> Answer<StatusCode> {
    app.join(&user, &id).await?.0.try_close().await?;
    app.agent.delete_session_for(&id, &user.0).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct Said {
    text: String,
}

/// A reply means that the message and the reply are stored. A client that hangs up cancels the run.
async fn say(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(said): Json<Said>,
) -> Answer<Json<Value>> {
    let session = app.join(&user, &id).await?;
    let completion = app.within_budget(&user, session.0.prompt(said.text)).await?.await?;
    if *completion.stop() == Stop::Budget {
        return Err(over_budget());
    }
    Ok(Json(json!({ "reply": completion.reply() })))
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Ticket {
    /// The customer's matter, in one line.
    title: String,
    urgent: bool,
}

async fn ticket(State(app): State<App>, user: User, Path(id): Path<String>) -> Answer<Json<Ticket>> {
    let session = app.join(&user, &id).await?;
    let prompt = session.0.prompt("Write a ticket about this conversation, for a colleague.");
    Ok(Json(app.within_budget(&user, prompt).await?.output().await?))
}

/// A client that connects again sends the id of the last event that it got.
async fn events(State(app): State<App>, user: User, Path(id): Path<String>, headers: HeaderMap) -> Answer<Response> {
    let session = app.join(&user, &id).await?;
    let last = headers.get("last-event-id").and_then(|last| last.to_str().ok()?.parse::<u64>().ok());
    let events = session.0.events_from(last.map_or(0, |last| last.saturating_add(1))).map(move |numbered| {
        let _kept_open = &session;
        sse::Event::default().id(numbered.number().to_string()).json_data(numbered.event())
    });
    let end = tokio::time::timeout(LONGEST_STREAM, app.stopping.cancelled_owned());
    Ok(Sse::new(events.take_until(end)).keep_alive(KeepAlive::default()).into_response())
}

async fn approvals(State(app): State<App>, user: User) -> Answer<Json<Vec<PendingApproval>>> {
    Ok(Json(app.agent.approvals(&user.0).await?))
}

#[derive(Deserialize)]
struct Verdict {
    approve: bool,
}

/// Any replica can answer. The one that has the session hears of it, and has the model go on.
async fn answer_approval(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(verdict): Json<Verdict>,
) -> Answer<Json<Value>> {
    let pending = app.agent.approvals(&user.0).await?.into_iter().find(|pending| pending.id() == id);
    let result = if verdict.approve {
        Some(app.agent.approve(&id, &user.0).await?.to_text())
    } else {
        app.agent.deny(&id, &user.0).await.map(|()| None)?
    };
    if let Some(pending) = pending {
        // If no replica has the session, this one takes it.
        drop(app.join(&user, pending.session()).await);
    }
    Ok(Json(json!({ "result": result })))
}
