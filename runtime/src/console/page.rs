//! What all pages share.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;
use serde_json::Value;

use super::Site;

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
    pub(super) fn of(result: Result<String, impl ToString>) -> Self {
        Self { is_good: result.is_ok(), text: result.unwrap_or_else(|why| why.to_string()) }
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

impl Site {
    /// Values are redacted where they arise. This catches one that got into a description or a manual.
    pub(super) fn render(&self, page: &impl Template) -> Reply {
        let mut html = page.render().map_err(Problem::failed)?;
        self.agent.core().linked.redactor.string(&mut html);
        Ok(Html(html).into_response())
    }
}

pub(super) fn pretty(value: &Value) -> String {
    helve_core::text::printable(&format!("{value:#}")).into_owned()
}
