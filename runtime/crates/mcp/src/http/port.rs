//! Accepts connections, and stops listening without losing a request.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::connection;
use super::endpoint::Endpoint;

/// The wait after the system has refused a connection, as it does while the process has too many files open.
const PAUSE: Duration = Duration::from_millis(100);
const TOO_MANY: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// Serves until the server is closing, and then until its connections have ended.
pub(super) async fn serve(listener: std::net::TcpListener, endpoint: Arc<Endpoint>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let mut connections = JoinSet::new();
    while let Some(accepted) = endpoint.state.closing.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, _)) => admit(stream, &endpoint, &mut connections),
            Err(error) => {
                tracing::warn!("can't accept a connection: {error}");
                tokio::time::sleep(PAUSE).await;
            }
        }
    }
    // Those in the queue are served too. A proxy retries a refused connection elsewhere, but not a POST that it has sent.
    let listener = listener.into_std()?;
    let queued: Vec<_> = std::iter::from_fn(|| listener.accept().ok()).collect();
    drop(listener);
    for (stream, _) in queued {
        if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
            admit(stream, &endpoint, &mut connections);
        }
    }
    while connections.join_next().await.is_some() {}
    Ok(())
}

fn admit(stream: TcpStream, endpoint: &Arc<Endpoint>, connections: &mut JoinSet<()>) {
    while connections.try_join_next().is_some() {}
    if connections.len() >= endpoint.state.agent.limits().connections {
        // A new socket has room for this, so it doesn't wait.
        let _ = stream.into_std().and_then(|mut stream| stream.write(TOO_MANY));
        return;
    }
    // Events are small writes, which would otherwise wait for each other's acknowledgement.
    let _ = stream.set_nodelay(true);
    connections.spawn(connection::serve(stream, endpoint.clone()));
}
