//! One connection to a server that has a port of its own.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http::header::{CONNECTION, HeaderValue};
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};
use tokio_util::task::TaskTracker;

use super::body::{self, HttpBody};
use super::endpoint::{Endpoint, LAST_REQUESTS};
use super::verdict::METADATA_PATH;

/// How often a connection of a server that is stopping is looked at.
const GLANCE: Duration = Duration::from_millis(50);

pub(super) async fn serve(stream: TcpStream, endpoint: Arc<Endpoint>) {
    let request_time = endpoint.state.agent.limits().request_time;
    let (requests, is_stalled) = (TaskTracker::new(), Arc::new(AtomicBool::new(false)));
    let socket = Socket { stream, patience: request_time, stalled: None, is_stalled: is_stalled.clone() };
    let service = hyper::service::service_fn(|request| {
        let (endpoint, under_way) = (endpoint.clone(), requests.token());
        Box::pin(async move {
            let mut response = route(&endpoint, request).await;
            response.body_mut().hold(under_way);
            Ok::<_, Infallible>(response)
        })
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(request_time);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service));
    let last_requests = async {
        endpoint.state.closing.cancelled().await;
        sleep(LAST_REQUESTS).await;
    };
    tokio::select! {
        _ = &mut connection => return,
        () = last_requests => connection.as_mut().graceful_shutdown(),
    }
    // hyper would also wait for the rest of a head that has only begun.
    while tokio::time::timeout(GLANCE, &mut connection).await.is_err() {
        if requests.is_empty() && !is_stalled.load(Ordering::Relaxed) {
            return;
        }
    }
}

async fn route(endpoint: &Endpoint, request: Request<Incoming>) -> Response<HttpBody> {
    let path = request.uri().path();
    let is_metadata = path.starts_with(METADATA_PATH) && endpoint.has_metadata();
    let mut response = if matches!(path, "/mcp" | "/health") || is_metadata {
        endpoint.respond(request).await
    } else {
        body::text(StatusCode::NOT_FOUND, "the MCP endpoint is /mcp")
    };
    if endpoint.state.closing.is_cancelled() {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// A stream whose writes fail once the client has read nothing for a while.
struct Socket {
    stream: TcpStream,
    patience: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
    is_stalled: Arc<AtomicBool>,
}

impl Socket {
    fn within_patience(&mut self, cx: &mut Context<'_>, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        self.is_stalled.store(written.is_pending(), Ordering::Relaxed);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        ready!(self.stalled.get_or_insert_with(|| Box::pin(sleep(self.patience))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(cx, bytes);
        self.within_patience(cx, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, pieces);
        self.within_patience(cx, written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
