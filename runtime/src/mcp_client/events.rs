//! The streams of events in which an HTTP server answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, future};
use reqwest::Response;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use sse_stream::{Sse, SseStream};

use super::error::ServerError;
use super::unreadable;

/// Begins the id of each event in a request's stream, so that resuming it can be told from reopening the session's own
/// stream. No server's id has a line break.
const WITHIN_REQUEST: char = '\n';

pub(super) type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

/// The events that answer one request. An event that is too large, or isn't UTF-8, ends them with an error for it.
pub(super) fn of_request(response: Response, request: RequestId, limit: usize) -> Events {
    let since_event = Arc::new(AtomicUsize::new(0));
    let counter = since_event.clone();
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|_| ServerError::WentAway)?;
        let earlier = counter.fetch_add(chunk.len(), Ordering::Relaxed);
        // The chunk may hold many small events, so it counts only once it has proved to end none.
        if earlier > limit { Err(ServerError::TooLarge { limit }) } else { Ok(chunk) }
    });
    let mut has_failed = false;
    let events = SseStream::from_bytes_stream(chunks).take_while(move |event| {
        let goes_on = !has_failed;
        has_failed |= event.is_err();
        future::ready(goes_on)
    });
    let events = events.map(move |event| {
        let is_too_large = since_event.swap(0, Ordering::Relaxed) > limit;
        let error = match event {
            Ok(event) if event.data.as_ref().is_none_or(|data| data.len() <= limit) => {
                return Ok(marked(addressed(mended(event), &request)));
            }
            Err(broken @ sse_stream::Error::Body(_)) if !is_too_large => return Err(broken),
            Ok(_) | Err(sse_stream::Error::Body(_)) => {
                unreadable::stand_in(format_args!("it {}", ServerError::TooLarge { limit }))
            }
            Err(reason) => unreadable::stand_in(reason),
        };
        let data = serde_json::to_string(&ServerJsonRpcMessage::error(error, Some(request.clone()))).ok();
        Ok(Sse { data, ..Sse::default() })
    });
    events.boxed()
}

/// The rest of a request's events, after their stream broke off.
pub(super) fn resumed(events: Events) -> Events {
    events.map(|event| event.map(mended).map(marked)).boxed()
}

/// The server's own id for an event, if that was in a request's stream.
pub(super) fn id_within_request(id: &str) -> Option<&str> {
    id.strip_prefix(WITHIN_REQUEST)
}

pub(super) fn mended(event: Sse) -> Sse {
    let data = event.data.as_deref().and_then(unreadable::readable).map(String::from);
    Sse { data, ..event }
}

fn marked(event: Sse) -> Sse {
    Sse { id: event.id.map(|id| format!("{WITHIN_REQUEST}{id}")), ..event }
}

/// An error in a request's stream is that request's, whichever id it has.
fn addressed(event: Sse, request: &RequestId) -> Sse {
    let may_be_error = event.data.as_deref().filter(|data| data.contains("\"error\""));
    let message = may_be_error.and_then(|data| serde_json::from_str(data).ok());
    let Some(ServerJsonRpcMessage::Error(refusal)) = message else { return event };
    let data = serde_json::to_string(&ServerJsonRpcMessage::error(refusal.error, Some(request.clone()))).ok();
    Sse { data, ..event }
}
