//! Streamable HTTP. rmcp keeps the session; requests are posted here, where the status of an answer can be seen.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::StreamExt;
use helve::catalog::McpServer;
use helve_core::text::shortened;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, StatusCode};
use reqwest::Response;
use reqwest::redirect::{Action, Attempt, Policy};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, JsonRpcRequest, ServerJsonRpcMessage};
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_SESSION_ID, JSON_MIME_TYPE};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::error::ServerError;
use super::events::{self, Events};
use super::unreadable;

const MOST_REDIRECTS: usize = 10;

type Headers = HashMap<HeaderName, HeaderValue>;
type HttpError = StreamableHttpError<ServerError>;

#[derive(Clone)]
pub(super) struct HttpClient {
    client: reqwest::Client,
    message_bytes: usize,
    session_lost: CancellationToken,
}

/// `session_lost` is cancelled when the server no longer takes the session's requests.
pub(super) fn transport(
    server: &McpServer,
    message_bytes: usize,
    session_lost: CancellationToken,
) -> Result<StreamableHttpClientTransport<HttpClient>, ServerError> {
    let url = server.url().and_then(|url| Url::parse(url).ok());
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(ServerError::WrongUrl)?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in server.headers() {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(ServerError::WrongHeader { name: name.clone() });
        };
        // The protocol prescribes these two.
        if name != ACCEPT && name != CONTENT_TYPE {
            value.set_sensitive(true);
            config.custom_headers.insert(name, value);
        }
    }
    // A request on a kept connection that the server has just closed would have unknown effects.
    let mut builder = reqwest::Client::builder().pool_max_idle_per_host(0).redirect(Policy::custom(redirect));
    if crate::address::is_local(&url) {
        builder = builder.no_proxy();
    }
    let client = builder.build().map_err(|error| ServerError::Unreachable(error.into()))?;
    Ok(StreamableHttpClientTransport::with_client(HttpClient { client, message_bytes, session_lost }, config))
}

/// Any other redirect would lose the message, or show the headers to another host.
fn redirect(attempt: Attempt<'_>) -> Action {
    let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
    if keeps_body && stays && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

impl HttpClient {
    /// Whatever comes back belongs to this request, whichever id it has.
    async fn answer(
        &self,
        request: &JsonRpcRequest<ClientRequest>,
        response: Response,
    ) -> Result<StreamableHttpPostResponse, ServerError> {
        let status = response.status();
        let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
        let session = header(HEADER_SESSION_ID).map(str::to_owned);
        let kind = header(CONTENT_TYPE.as_str()).unwrap_or_default().to_lowercase();
        match status {
            StatusCode::UNAUTHORIZED => return Err(ServerError::Unauthorised),
            StatusCode::ACCEPTED | StatusCode::NO_CONTENT => return Ok(StreamableHttpPostResponse::Accepted),
            _ if status.is_success() && kind.starts_with(EVENT_STREAM_MIME_TYPE) => {
                let events = events::of_request(response, request.id.clone(), self.message_bytes);
                return Ok(StreamableHttpPostResponse::Sse(events, session));
            }
            _ => {}
        }
        let body = self.body(response).await?;
        let message = unreadable::readable(&body).and_then(|text| serde_json::from_str(&text).ok());
        let is_discovery = matches!(request.request, ClientRequest::DiscoverRequest(_));
        let start = || shortened(body.trim(), 400).to_string();
        let answer = match message {
            Some(ServerJsonRpcMessage::Response(answer)) if status.is_success() => {
                ServerJsonRpcMessage::response(answer.result, request.id.clone())
            }
            Some(JsonRpcMessage::Error(refusal)) if status.is_success() || !unreadable::is_stand_in(&refusal.error) => {
                ServerJsonRpcMessage::error(refusal.error, Some(request.id.clone()))
            }
            _ if status.is_success() => {
                let error = unreadable::stand_in(format_args!("it isn't JSON-RPC: {}", start()));
                ServerJsonRpcMessage::error(error, Some(request.id.clone()))
            }
            // That is how an older server turns it down.
            _ if is_discovery && status.is_client_error() => {
                let error = ErrorData::invalid_request(format!("HTTP {status}"), None);
                ServerJsonRpcMessage::error(error, Some(request.id.clone()))
            }
            _ => return Err(ServerError::Status { status, body: start() }),
        };
        Ok(StreamableHttpPostResponse::Json(answer, session))
    }

    async fn body(&self, mut response: Response) -> Result<String, ServerError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|_| ServerError::WentAway)? {
            if body.len() + chunk.len() > self.message_bytes {
                return Err(ServerError::TooLarge { limit: self.message_bytes });
            }
            body.extend_from_slice(&chunk);
        }
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = ServerError;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let JsonRpcMessage::Request(request) = &message else {
            return self.client.post_message(uri, message, session, token, headers).await.map_err(converted);
        };
        let mut post = self.client.post(&*uri).headers(headers.into_iter().collect());
        post = post.header(ACCEPT, format!("{JSON_MIME_TYPE}, {EVENT_STREAM_MIME_TYPE}"));
        if let Some(session) = &session {
            post = post.header(HEADER_SESSION_ID, &**session);
        }
        let response = post.json(&message).send().await.map_err(|error| HttpError::Client(unanswered(error)))?;
        match response.status() {
            StatusCode::NOT_FOUND if session.is_some() => return Err(HttpError::SessionExpired),
            // Many servers say this of a session that they don't know. It may mean more, so nothing is sent again.
            StatusCode::BAD_REQUEST if session.is_some() => self.session_lost.cancel(),
            _ => {}
        }
        self.answer(request, response).await.map_err(HttpError::Client)
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.client.delete_session(uri, session, token, headers).await.map_err(converted)
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpError> {
        let of_request = last_event.as_deref().and_then(events::id_within_request).map(str::to_owned);
        let resumes_request = of_request.is_some();
        let last_event = of_request.or(last_event);
        let opening = self.client.get_stream_with_max_sse_event_size(
            uri,
            session,
            last_event,
            token,
            headers,
            self.message_bytes,
        );
        match opening.await {
            Ok(stream) if resumes_request => Ok(events::resumed(stream)),
            Ok(stream) => Ok(stream.map(|event| event.map(events::mended)).boxed()),
            // After most other errors rmcp would go on trying, and the call would wait out its time limit.
            Err(_) if resumes_request => Err(HttpError::ServerDoesNotSupportSse),
            Err(error) => Err(converted(error)),
        }
    }
}

fn unanswered(error: reqwest::Error) -> ServerError {
    if error.is_connect() || error.is_builder() {
        ServerError::Unreachable(error.into())
    } else {
        ServerError::WentAway
    }
}

/// Keeps the errors that rmcp acts on.
fn converted(error: StreamableHttpError<reqwest::Error>) -> HttpError {
    match error {
        StreamableHttpError::SessionExpired => HttpError::SessionExpired,
        StreamableHttpError::ServerDoesNotSupportSse => HttpError::ServerDoesNotSupportSse,
        StreamableHttpError::AuthRequired(challenge) => HttpError::AuthRequired(challenge),
        StreamableHttpError::InsufficientScope(challenge) => HttpError::InsufficientScope(challenge),
        other => HttpError::Client(ServerError::Unreachable(other.into())),
    }
}
