//! What all pages share.

use std::any::Any;
use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::filters;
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

/// What came of an action, shown at the top of a page.
pub(super) struct Flash {
    pub(super) is_good: bool,
    pub(super) text: String,
}

impl Flash {
    pub(super) fn good(text: impl ToString) -> Self {
        Self { is_good: true, text: text.to_string() }
    }

    pub(super) fn bad(text: impl ToString) -> Self {
        Self { is_good: false, text: text.to_string() }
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
    let redactor: &dyn Any = site.redactor();
    let html = page.render_with_values(&(filters::REDACTOR, redactor)).map_err(Problem::failed)?;
    Ok(Html(html).into_response())
}

/// Does file work off the executor.
pub(super) async fn blocking<T: Send + 'static>(site: &Arc<Site>, work: impl FnOnce(&Site) -> T + Send + 'static) -> T {
    let site = site.clone();
    match tokio::task::spawn_blocking(move || work(&site)).await {
        Ok(done) => done,
        Err(lost) if lost.is_panic() => std::panic::resume_unwind(lost.into_panic()),
        // The runtime is shutting down, and is about to drop this request.
        Err(_) => std::future::pending().await,
    }
}
