//! Faultless calls of 2025-11-25, which are handed to their session ready parsed.
//!
//! The session is still rmcp's, so questions, cancelling and resuming work as for any request.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::Stream;
use helve_core::Limits;
use http::Response;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use http::request::Parts;
use http_body::{Body, Frame};
use http_body_util::BodyExt;
use rmcp::model::{GetExtensions, GetMeta, JsonRpcMessage, ProtocolVersion};
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_SESSION_ID};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{ServerSseMessage, SessionManager};
use tokio::time::{Instant, Sleep, sleep};

use super::body::HttpBody;
use super::direct::{is_plain_post, only};
use crate::client::Client;
use crate::message::plain_call;

/// A proxy ends a stream that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// `None` if nothing was started, and the request is rmcp's to answer.
pub(super) async fn start(
    sessions: &LocalSessionManager,
    head: &Parts,
    message: &[u8],
    client: Client,
    limits: &Limits,
) -> Option<Response<HttpBody>> {
    let session =
        only(&head.headers, HEADER_SESSION_ID).filter(|_| is_plain_post(head, &ProtocolVersion::V_2025_11_25))?;
    let JsonRpcMessage::Request(mut call) = plain_call(message, limits)? else { return None };
    if call.request.get_meta().keys().any(|key| key.starts_with("io.modelcontextprotocol/")) {
        return None;
    }
    call.request.extensions_mut().insert(client);
    let messages = sessions.create_stream(&session.into(), JsonRpcMessage::Request(call)).await.ok()?;
    let events = EventStream { messages: Box::pin(messages), silence: Box::pin(sleep(KEEP_ALIVE)) };
    let mut response = Response::new(HttpBody::of(events.boxed()));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(EVENT_STREAM_MIME_TYPE));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response.body_mut().gather().await;
    Some(response)
}

struct EventStream {
    messages: Pin<Box<dyn Stream<Item = ServerSseMessage> + Send + Sync>>,
    silence: Pin<Box<Sleep>>,
}

impl Body for EventStream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let text = match self.messages.as_mut().poll_next(cx) {
            Poll::Ready(None) => return Poll::Ready(None),
            Poll::Ready(Some(message)) => event_of(message),
            Poll::Pending => {
                std::task::ready!(self.silence.as_mut().poll(cx));
                self.silence.as_mut().reset(Instant::now() + KEEP_ALIVE);
                ":\n\n".to_owned()
            }
        };
        Poll::Ready(Some(Ok(Frame::data(text.into()))))
    }
}

/// Compact JSON has no line break, so it is one `data` line.
fn event_of(message: ServerSseMessage) -> String {
    let data = message.message.and_then(|message| serde_json::to_string(&*message).ok()).unwrap_or_default();
    let id = message.event_id.map(|id| format!("id: {id}\n")).unwrap_or_default();
    let retry = message.retry.map(|time| format!("retry: {}\n", time.as_millis())).unwrap_or_default();
    format!("data: {data}\n{id}{retry}\n")
}
