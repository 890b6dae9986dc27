//! Stops listening without losing a request.

use std::io;
use std::net::SocketAddr;

use axum::serve::Listener;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

/// A listener that closes without dropping the connections in its queue. A proxy retries a refused
/// connection elsewhere, but not a POST that it has already sent.
pub(super) struct Port {
    open: Option<TcpListener>,
    /// The connections that were in the queue when it closed.
    last: Vec<(std::net::TcpStream, SocketAddr)>,
    address: SocketAddr,
    closing: CancellationToken,
}

impl Port {
    pub(super) fn new(listener: std::net::TcpListener, closing: CancellationToken) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok(Self { open: Some(TcpListener::from_std(listener)?), last: Vec::new(), address, closing })
    }
}

impl Listener for Port {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        if let Some(open) = &mut self.open
            && let Some((stream, peer)) = self.closing.run_until_cancelled(Listener::accept(open)).await
        {
            // Events are small writes, which would otherwise wait for each other's acknowledgement.
            let _ = stream.set_nodelay(true);
            return (stream, peer);
        }
        if let Some(open) = self.open.take()
            && let Ok(listener) = open.into_std()
        {
            while let Ok(connection) = listener.accept() {
                self.last.push(connection);
            }
        }
        while let Some((stream, peer)) = self.last.pop() {
            if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
                return (stream, peer);
            }
        }
        std::future::pending().await
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
