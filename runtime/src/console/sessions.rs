//! The list of sessions, and one session's transcript.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use helve::model::Part;
use serde::Deserialize;

use super::conversation::{self, Activity};
use super::filters;
use super::page::{Named, Problem, Reply, Shared, render};
use super::session_index::{Found, PAGE_SIZE};
use crate::Transcript;
use crate::session::Timeline;

#[derive(Template)]
#[template(path = "sessions.html")]
struct List {
    found: Found,
    search: String,
    page: usize,
    pages: usize,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Page {
    id: String,
    transcript: Transcript,
    /// As HTML.
    blocks: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    q: String,
    page: Option<usize>,
}

#[derive(Deserialize)]
pub(super) struct PictureAt {
    name: String,
    moment: usize,
    part: usize,
}

pub(super) async fn list(State(site): Shared, Query(Search { q: search, page }): Query<Search>) -> Reply {
    let page = page.unwrap_or(1).clamp(1, usize::MAX / PAGE_SIZE);
    let found = site.sessions.find(&site.agent, &search, (page - 1) * PAGE_SIZE).await.map_err(Problem::failed)?;
    render(&site, &List { pages: found.total.div_ceil(PAGE_SIZE), found, search, page })
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let transcript = site.agent.transcript(&name).await.map_err(Problem::missing)?;
    let timeline = Timeline::read(site.agent.core(), &name).await.map_err(Problem::missing)?;
    let blocks = conversation::blocks(&site, &name, timeline, Activity::Unknown).await.map_err(Problem::failed)?;
    render(&site, &Page { id: name, transcript, blocks })
}

/// In Base64. The page paints it on a canvas, as its policy loads no pictures.
pub(super) async fn picture(State(site): Shared, Query(at): Query<PictureAt>) -> Reply {
    let timeline = Timeline::read(site.agent.core(), &at.name).await.map_err(Problem::missing)?;
    match timeline.moments.get(at.moment).and_then(|moment| moment.message()?.parts().get(at.part)) {
        Some(Part::Image { base64, .. }) => Ok(base64.clone().into_response()),
        _ => Err(Problem::missing("There is no such picture.")),
    }
}
