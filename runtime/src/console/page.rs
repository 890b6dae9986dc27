//! What all pages share.

use std::convert::Infallible;
use std::sync::Arc;

use askama::Template;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::rendering::html;
use super::site::Site;

pub(super) type Shared = State<Arc<Site>>;

/// A page, or the page that says why there is none.
pub(super) type Reply = Result<Response, Problem>;

/// `?name=…`
#[derive(Deserialize)]
pub(super) struct Named {
    #[serde(default)]
    pub(super) name: String,
}

/// Who makes a request, by what it accepts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Client {
    /// It posts a form, and is sent on to a page that is safe to reload.
    Browser,
    /// The console's own, which starts a job and then asks for its news.
    Script,
    /// It gets the outcome in the reply itself.
    Program,
}

impl<S: Sync> FromRequestParts<S> for Client {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(match parts.headers.get(ACCEPT).and_then(|accepted| accepted.to_str().ok()).unwrap_or_default() {
            "application/vnd.helve.console+json" => Self::Script,
            accepted if accepted.contains("text/html") => Self::Browser,
            _ => Self::Program,
        })
    }
}

#[derive(Template)]
#[template(path = "problem.html")]
pub(super) struct Problem {
    status: StatusCode,
    text: String,
}

impl Problem {
    pub(super) fn missing(text: impl ToString) -> Self {
        Self { status: StatusCode::NOT_FOUND, text: text.to_string() }
    }

    pub(super) fn failed(text: impl ToString) -> Self {
        Self { status: StatusCode::INTERNAL_SERVER_ERROR, text: text.to_string() }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Html(self.render().unwrap_or_default())).into_response()
    }
}

pub(super) fn render(site: &Site, page: &impl Template) -> Reply {
    Ok(Html(html(&site.agent, page).map_err(Problem::failed)?).into_response())
}

/// Why a script's request came to nothing, as text for it to show.
pub(super) fn refusal(site: &Site, why: impl ToString) -> Response {
    (StatusCode::CONFLICT, site.redacted(why)).into_response()
}

/// A page's address with `?name=…`.
pub(super) fn address(page: &str, name: &str) -> String {
    format!("{page}?name={}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

/// Sees work to its end, even if the browser stops waiting for it.
pub(super) async fn to_the_end<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    joined(tokio::spawn(work)).await
}

/// Does file work off the executor.
pub(super) async fn blocking<T: Send + 'static>(site: &Arc<Site>, work: impl FnOnce(&Site) -> T + Send + 'static) -> T {
    let site = site.clone();
    joined(tokio::task::spawn_blocking(move || work(&site))).await
}

async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await {
        Ok(done) => done,
        Err(lost) if lost.is_panic() => std::panic::resume_unwind(lost.into_panic()),
        // The runtime is shutting down, and is about to drop this request.
        Err(_) => std::future::pending().await,
    }
}
