//! Sends requests, on connections that all sessions of a host share.

use helve::catalog::Wire;
use helve::model::{ProviderError, Request};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::address::Base;
use crate::failure::root_cause;

/// Each is made when it is first needed.
#[derive(Default)]
pub(crate) struct Clients {
    remote: OnceCell<Client>,
    /// A proxy couldn't reach this machine.
    local: OnceCell<Client>,
    /// Reading the system's certificates takes longer than a local server does to answer.
    local_and_plain: OnceCell<Client>,
}

/// One provider's address, with the headers of one request.
pub(crate) struct Server {
    client: Client,
    pub(crate) base: Base,
    headers: HeaderMap,
}

impl Clients {
    pub(crate) async fn server(&self, wire: Wire, request: &Request) -> Result<Server, ProviderError> {
        let base = Base::new(wire, request.base_url())?;
        // A redirect would carry the key's header to whichever host it names.
        let builder = Client::builder().redirect(reqwest::redirect::Policy::none());
        let builder = builder.user_agent(concat!("helve/", env!("CARGO_PKG_VERSION")));
        let (cell, builder) = match (base.is_local(), base.is_encrypted()) {
            (false, _) => (&self.remote, builder),
            (true, true) => (&self.local, builder.no_proxy()),
            (true, false) => (&self.local_and_plain, builder.no_proxy().tls_certs_only([])),
        };
        let build = async || match tokio::task::spawn_blocking(|| builder.build()).await {
            Ok(built) => built.map_err(|error| root_cause(&error)),
            Err(lost) => Err(lost.to_string()),
        };
        let client = cell.get_or_try_init(build).await;
        let client = client.map_err(|why| ProviderError::fatal(format!("no HTTP client could be set up: {why}")))?;
        Ok(Server { client: client.clone(), base, headers: headers(wire, request)? })
    }
}

impl Server {
    pub(crate) async fn post(&self, endpoint: &str, body: &Value) -> reqwest::Result<Response> {
        // Only a map with keys that aren't text can fail, and JSON has none.
        let bytes = serde_json::to_vec(body).unwrap_or_default();
        let post = self.client.post(self.base.join(endpoint)).header(CONTENT_TYPE, "application/json");
        post.headers(self.headers.clone()).body(bytes).send().await
    }

    pub(crate) async fn get(&self, endpoint: &str) -> reqwest::Result<Response> {
        self.client.get(self.base.join(endpoint)).headers(self.headers.clone()).send().await
    }
}

/// Reads no more than about so many bytes, and what there is of a body that breaks off.
pub(crate) async fn start_of_body(response: &mut Response, most: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < most
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    body
}

/// One of the request's replaces one of ours with the same name.
fn headers(wire: Wire, request: &Request) -> Result<HeaderMap, ProviderError> {
    let mut own: Vec<(&str, String)> = Vec::new();
    if wire == Wire::Anthropic {
        own.push(("anthropic-version", "2023-06-01".into()));
    }
    if let Some(key) = request.api_key().map(|key| key.expose().trim()) {
        own.push(match wire {
            Wire::Anthropic => ("x-api-key", key.into()),
            Wire::Gemini => ("x-goog-api-key", key.into()),
            _ => ("authorization", format!("Bearer {key}")),
        });
    }
    let given = request.headers().iter().map(|(name, value)| (name.as_str(), value.clone()));
    let mut headers = HeaderMap::new();
    for (name, value) in own.into_iter().chain(given) {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            let why = "has a character that HTTP doesn't allow, such as a line break";
            return Err(ProviderError::fatal(format!("the header `{}` or the key in it {why}", name.escape_debug())));
        };
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
