//! The chat's page, its news, and its controls.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Form, Json};
use helve::Mode;
use helve::catalog::Model;
use helve::model::Request;
use helve_core::command_line::json;
use helve_core::ids;
use serde::Deserialize;
use serde_json::{Value, json};

use super::approvals::Cards;
use super::chat::Chat;
use super::conversation::{self, Activity};
use super::page::{Named, Problem, Reply, Shared, address, refusal, render};
use super::rendering::{html, pretty};
use super::site::Site;
use super::{filters, markdown};
use crate::session::ContextUse;

#[derive(Template)]
#[template(path = "chat.html")]
struct Page {
    id: String,
    models: Vec<String>,
}

#[derive(Template)]
#[template(path = "request.html")]
struct RequestPage {
    id: String,
    request: Request,
    /// Each as its heading and its JSON.
    parts: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub(super) struct Seen {
    name: String,
    /// How many of the log's entries the page shows.
    entries: Option<usize>,
}

#[derive(Deserialize)]
pub(super) struct Control {
    action: Action,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Stop,
    Mode,
    Model,
}

#[derive(Deserialize)]
pub(super) struct Turn {
    name: String,
    after: usize,
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    if name.is_empty() {
        return Ok(Redirect::to(&address("chat", &ids::random_id(6))).into_response());
    }
    let models = site.agent.catalog::<Model>();
    let models = models.list().filter(|model| model.is_enabled()).map(|model| model.qualified_name().to_owned());
    render(&site, &Page { id: name, models: models.collect() })
}

pub(super) async fn news(State(site): Shared, Query(seen): Query<Seen>) -> Response {
    match site.chats.open(&site.agent, &seen.name).await {
        Ok(chat) => {
            news_of(&site, &chat, seen).await.map_or_else(|why| refusal(&site, why), |news| Json(news).into_response())
        }
        Err(why) => refusal(&site, why),
    }
}

async fn news_of(site: &Site, chat: &Chat, Seen { name, entries }: Seen) -> helve::Result<Value> {
    let (session, is_running) = (&chat.session, chat.is_running());
    // Taken before the log is read, so that a reply which moves from here to there is never in neither.
    let live = chat.live.lock().clone();
    let count = session.core().entry_count();
    let history = if entries == Some(count) {
        Value::Null
    } else if count == 0 {
        json!({ "entries": 0, "blocks": [] })
    } else {
        let timeline = session.core().timeline().await?;
        json!({ "entries": timeline.entries, "blocks": conversation::blocks(site, &name, timeline, Activity::Here).await? })
    };
    let mut pending = Vec::new();
    if session.core().expects_outcomes() {
        pending = site.agent.approvals(site.agent.owner()).await?;
        pending.retain(|call| call.session() == name);
    }
    let ContextUse { tokens, window } = session.core().context_use();
    Ok(json!({
        "history": history,
        "reply": markdown::render(&live.text, site.redactor()),
        "live": live,
        "questions": chat.person.questions(),
        "pending": html(&site.agent, &Cards { pending })?,
        "running": is_running,
        "unread": session.core().unread_steering(),
        "model": session.model(),
        "mode": session.mode(),
        "usage": session.usage(),
        "context": { "tokens": tokens, "window": window },
    }))
}

pub(super) async fn control(
    State(site): Shared,
    Query(Named { name }): Query<Named>,
    Form(Control { action, value }): Form<Control>,
) -> Response {
    let done = async {
        let session = &site.chats.open(&site.agent, &name).await?.session;
        match action {
            Action::Stop => session.cancel(),
            Action::Mode => session.set_mode(value.parse::<Mode>()?),
            Action::Model => session.set_model(value.trim())?,
        }
        Ok::<(), helve::Error>(())
    };
    done.await.map_or_else(|why| refusal(&site, why), |()| StatusCode::NO_CONTENT.into_response())
}

/// What the model was sent for one reply. The address, the key and the headers are left out.
pub(super) async fn request(State(site): Shared, Query(Turn { name, after }): Query<Turn>) -> Reply {
    let request = site.chats.request(&name, after);
    let request = request.ok_or_else(|| Problem::missing("That request is no longer kept."))?;
    let shown = |value: Value| pretty(&json::redacted(&value, site.redactor()));
    let settings = json!({
        "thinking": request.thinking(),
        "temperature": request.temperature(),
        "max_tokens": request.max_tokens(),
        "stop_sequences": request.stop_sequences(),
        "tool_choice": format!("{:?}", request.tool_choice()),
        "output_schema": request.output_schema().map(|output| output.schema()),
        "extra_body": request.extra_body(),
    });
    let parts = vec![
        (format!("Messages ({})", request.messages().len()), shown(json!(request.messages()))),
        (format!("Tools ({})", request.tools().len()), shown(json!(request.tools()))),
        ("Settings".to_owned(), shown(settings)),
    ];
    render(&site, &RequestPage { id: name, request, parts })
}
