//! Lets in the browsers that brought a token, and only requests that its own pages make.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use helve_core::ids::random_id;
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A browser that has been in knows the secret path, and this takes it there. Any other learns nothing.
const USED: &str = "<!doctype html><title>Helve console</title><script src=\"/return.js\"></script>\
    <p>This token is wrong or has been used. Press Enter in the console's terminal for a new address.</p>";

pub(super) struct Access {
    host: String,
    url: String,
    /// `None` once it has been used.
    token: Mutex<Option<String>>,
    cookie: String,
    /// Browsers send a cookie to every port of a host. Bound to a secret path, it reaches no other local server.
    prefix: String,
}

fn same(secret: &str, given: &str) -> bool {
    secret.as_bytes().ct_eq(given.as_bytes()).into()
}

impl Access {
    pub(super) fn new(address: SocketAddr) -> Self {
        let token = random_id(24);
        let url = format!("http://{address}/?token={token}");
        let (cookie, prefix) = (format!("helve={}", random_id(24)), format!("/{}", random_id(8)));
        Self { host: address.to_string(), url, token: Mutex::new(Some(token)), cookie, prefix }
    }

    /// The address to open.
    pub(super) fn url(&self) -> &str {
        &self.url
    }

    /// An address for one more browser. An earlier one that hasn't been used no longer works.
    #[cfg(feature = "cli")]
    pub(super) fn new_url(&self) -> String {
        format!("http://{}/?token={}", self.host, self.token.lock().insert(random_id(24)))
    }

    pub(super) fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The reply to a request that goes no further.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let refuse = |why: &'static str| Some((StatusCode::FORBIDDEN, why).into_response());
        let text = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let is_own = |origin: &str| origin.strip_prefix("http://") == Some(&self.host);
        let only_reads = [Method::GET, Method::HEAD].contains(request.method());
        if text(header::HOST) != Some(&self.host) {
            return refuse("Use the address that the console printed.");
        }
        if !text(header::ORIGIN).map_or(only_reads, is_own) {
            return refuse("This request doesn't come from the console's own pages.");
        }
        if let Some(given) = request.uri().query().and_then(|query| query.strip_prefix("token=")).filter(|_| only_reads)
        {
            if self.token.lock().take_if(|token| same(token, given)).is_none() {
                return Some((StatusCode::FORBIDDEN, Html(USED)).into_response());
            }
            let cookie = format!("{}; Path={}; HttpOnly; SameSite=Lax", self.cookie, self.prefix);
            return Some(
                ([(header::SET_COOKIE, cookie)], Redirect::to(&format!("{}/extensions", self.prefix))).into_response(),
            );
        }
        if only_reads && request.uri().path() == "/return.js" {
            return Some(
                ([(header::CONTENT_TYPE, "text/javascript")], include_str!("assets/return.js")).into_response(),
            );
        }
        let mut cookies = text(header::COOKIE).unwrap_or_default().split(';');
        if cookies.any(|cookie| same(&self.cookie, cookie.trim())) {
            return None;
        }
        refuse("Open the address that the console printed, with its token.")
    }
}

pub(super) async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
