//! The body of a response, which accounts for what it holds until the client has read that.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use helve::BoxFuture;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use http_body::{Body, Frame, SizeHint};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};

/// A smaller piece fits a socket's own buffer.
const WORTH_COUNTING: usize = 64 * 1024;
/// The longest that a call's first progress or question is held back.
const GATHERING: Duration = Duration::from_millis(50);

/// The body of an [`HttpService`](crate::HttpService)'s responses: one JSON message, or a stream of events.
pub struct HttpBody {
    /// What has been taken from `inner` already.
    gathered: Option<Bytes>,
    inner: BoxBody<Bytes, Infallible>,
    end: Option<BoxFuture<'static, ()>>,
    unread: Option<Arc<AtomicUsize>>,
    held: Vec<Box<dyn Send>>,
}

impl HttpBody {
    pub(super) fn of(inner: BoxBody<Bytes, Infallible>) -> Self {
        Self { gathered: None, inner, end: None, unread: None, held: Vec::new() }
    }

    /// Waits a moment for the stream to end. That of a quick call then goes out in one write, and not in three.
    pub(super) async fn gather(&mut self) {
        let mut gathered = Vec::new();
        let whole = async {
            while let Some(Ok(frame)) = self.inner.frame().await {
                gathered.extend_from_slice(&frame.into_data().unwrap_or_default());
                if gathered.len() >= WORTH_COUNTING {
                    return false;
                }
            }
            true
        };
        if tokio::time::timeout(GATHERING, whole).await == Ok(true) {
            self.inner = Full::from(gathered).boxed();
        } else if !gathered.is_empty() {
            self.gathered = Some(gathered.into());
        }
    }

    /// Ends the stream when this resolves, if it hasn't ended by then.
    pub(super) fn end_at(&mut self, end: impl Future<Output = ()> + Send + 'static) {
        self.end = Some(Box::pin(end));
    }

    /// Adds its large pieces to this count until they are written.
    pub(super) fn count_in(&mut self, unread: Arc<AtomicUsize>) {
        self.unread = Some(unread);
    }

    /// Keeps a value for as long as the response lasts.
    pub(super) fn hold(&mut self, guard: impl Send + 'static) {
        self.held.push(Box::new(guard));
    }
}

pub(super) fn response(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response<HttpBody> {
    let mut response = Response::new(HttpBody::of(Full::new(body.into()).boxed()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

pub(super) fn text(status: StatusCode, text: impl Into<Bytes>) -> Response<HttpBody> {
    response(status, "text/plain; charset=utf-8", text)
}

/// A 503 that invites another try, which a load balancer can make at another replica.
pub(super) fn busy(reason: impl Into<Bytes>) -> Response<HttpBody> {
    let mut response = text(StatusCode::SERVICE_UNAVAILABLE, reason);
    response.headers_mut().insert(http::header::RETRY_AFTER, HeaderValue::from_static("1"));
    response
}

impl Body for HttpBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        if self.end.as_mut().is_some_and(|end| end.as_mut().poll(cx).is_ready()) {
            (self.inner, self.end) = (BoxBody::default(), None);
        }
        let frame = match self.gathered.take() {
            Some(gathered) => Some(Ok(Frame::data(gathered))),
            None => ready!(Pin::new(&mut self.inner).poll_frame(cx)),
        };
        let counted = |bytes: Bytes| match &self.unread {
            Some(unread) if bytes.len() >= WORTH_COUNTING => Bytes::from_owner(Unread::new(bytes, unread.clone())),
            _ => bytes,
        };
        Poll::Ready(frame.map(|frame| frame.map(|frame| frame.map_data(counted))))
    }

    fn is_end_stream(&self) -> bool {
        self.gathered.is_none() && self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        if self.gathered.is_some() { SizeHint::default() } else { self.inner.size_hint() }
    }
}

impl std::fmt::Debug for HttpBody {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpBody").finish_non_exhaustive()
    }
}

/// Dropped by whoever writes it to the connection, once that is done.
struct Unread {
    bytes: Bytes,
    count: Arc<AtomicUsize>,
}

impl Unread {
    fn new(bytes: Bytes, count: Arc<AtomicUsize>) -> Self {
        count.fetch_add(bytes.len(), Ordering::Relaxed);
        Self { bytes, count }
    }
}

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.count.fetch_sub(self.bytes.len(), Ordering::Relaxed);
    }
}
