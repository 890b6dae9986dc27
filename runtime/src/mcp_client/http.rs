//! Streamable HTTP. rmcp keeps the session; requests are posted here, where the status of an answer can be seen.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::StreamExt;
use helve::catalog::McpServer;
use helve_core::text::shortened;
use http::header::{ACCEPT, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, StatusCode};
use reqwest::Response;
use reqwest::redirect::{Action, Attempt, Policy};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, JsonRpcRequest, ServerJsonRpcMessage};
use rmcp::transport::auth::WWWAuthenticateParams;
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_SESSION_ID, JSON_MIME_TYPE};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::error::ServerError;
use super::events::{self, Events};
use super::oauth::Tokens;
use super::unreadable;

const MOST_REDIRECTS: usize = 10;

type Headers = HashMap<HeaderName, HeaderValue>;
type HttpError = StreamableHttpError<ServerError>;

#[derive(Clone)]
pub(super) struct HttpClient {
    client: reqwest::Client,
    message_bytes: usize,
    tokens: Option<Tokens>,
    session_lost: CancellationToken,
}

/// `session_lost` is cancelled when the server no longer takes the session's requests.
pub(super) fn transport(
    server: &McpServer,
    message_bytes: usize,
    tokens: Option<Tokens>,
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
    Ok(StreamableHttpClientTransport::with_client(HttpClient { client, message_bytes, tokens, session_lost }, config))
}

/// Any other redirect would lose the message, or show the headers to another host.
fn redirect(attempt: Attempt<'_>) -> Action {
    let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
    if keeps_body && stays && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

impl HttpClient {
    async fn token(&self) -> Result<Option<String>, HttpError> {
        let Some(tokens) = &self.tokens else { return Ok(None) };
        tokens.current().await.map_err(HttpError::Client)
    }

    /// A request that is refused for its token has done nothing, so it is sent once more with a new one.
    async fn send(&self, request: impl Fn() -> reqwest::RequestBuilder) -> Result<Response, HttpError> {
        let send = |token: Option<&str>| {
            let sent = token.into_iter().fold(request(), reqwest::RequestBuilder::bearer_auth).send();
            async { sent.await.map_err(|error| HttpError::Client(unanswered(error))) }
        };
        let token = self.token().await?;
        let response = send(token.as_deref()).await?;
        if let Some((tokens, refused)) = self.tokens.as_ref().zip(token)
            && response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = tokens.instead_of(&refused).await.map_err(HttpError::Client)?
        {
            return send(Some(&renewed)).await;
        }
        Ok(response)
    }

    /// Why the server refused, if a login could mend it.
    async fn lack_of_login(&self, response: &Response) -> Option<ServerError> {
        let challenges = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let challenge = challenges.collect::<Vec<_>>().join(", ");
        if response.status() == StatusCode::UNAUTHORIZED {
            return Some(ServerError::Unauthorised { challenge: Some(challenge).filter(|text| !text.is_empty()) });
        }
        let challenge = WWWAuthenticateParams::parse(&challenge, response.url());
        if response.status() != StatusCode::FORBIDDEN || !challenge.is_insufficient_scope() {
            return None;
        }
        if let Some(tokens) = &self.tokens
            && let Err(error) = tokens.note_wanted(&challenge).await
        {
            return Some(ServerError::LoginFile(error));
        }
        Some(ServerError::NeedsScopes { scopes: challenge.scope.unwrap_or_default() })
    }

    /// Whatever comes back belongs to this request, whichever id it has.
    async fn answer(
        &self,
        request: &JsonRpcRequest<ClientRequest>,
        response: Response,
    ) -> Result<StreamableHttpPostResponse, ServerError> {
        let status = response.status();
        if status.is_client_error()
            && let Some(lack) = self.lack_of_login(&response).await
        {
            return Err(lack);
        }
        let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
        let session = header(HEADER_SESSION_ID).map(str::to_owned);
        let kind = header(CONTENT_TYPE.as_str()).unwrap_or_default().to_lowercase();
        match status {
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
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let JsonRpcMessage::Request(request) = &message else {
            return self
                .client
                .post_message(uri, message, session, self.token().await?, headers)
                .await
                .map_err(converted);
        };
        let post = || {
            let mut post = self.client.post(&*uri).headers(headers.clone().into_iter().collect());
            post = post.header(ACCEPT, format!("{JSON_MIME_TYPE}, {EVENT_STREAM_MIME_TYPE}"));
            if let Some(session) = &session {
                post = post.header(HEADER_SESSION_ID, &**session);
            }
            post.json(&message)
        };
        let response = self.send(post).await?;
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
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.client.delete_session(uri, session, self.token().await?, headers).await.map_err(converted)
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpError> {
        let of_request = last_event.as_deref().and_then(events::id_within_request).map(str::to_owned);
        let resumes_request = of_request.is_some();
        let last_event = of_request.or(last_event);
        let opening = self.client.get_stream_with_max_sse_event_size(
            uri,
            session,
            last_event,
            self.token().await?,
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
