//! Serves one client over a pair of streams. One thread reads them and one writes, so neither waits for a task.

mod direct;
mod lines;
mod outbox;
mod pace;
mod service;
mod streams;
mod transport;

use std::io;
use std::sync::Arc;

use direct::DirectCalls;
use helve_core::{Error, ErrorKind};
use outbox::Outbox;
use rmcp::service::ServerInitializeError;
pub(crate) use service::StdioService;
pub use streams::Streams;
use tokio::sync::mpsc;
use transport::LineTransport;

use crate::client::Client;
use crate::handler::Handler;
use crate::state::ServerState;

/// Serves until the input ends or `state.closing` is cancelled, and then gives the calls under way a moment.
pub(crate) async fn serve(state: Arc<ServerState>, streams: Streams) -> Result<(), Error> {
    let outbox = Arc::new(Outbox::default());
    let batches = start_threads(&state, streams, outbox.clone()).map_err(|error| {
        ErrorKind::Failed.because(format!("can't start the MCP transport: {error}")).with_source(error)
    })?;
    let service = StdioService(Arc::new(Handler::new(state.clone(), Client::Owner, None)));
    let direct = Arc::new(DirectCalls::new(service.clone(), outbox.clone()));
    let limits = state.agent.limits().clone();
    let transport = LineTransport::new(batches, outbox.clone(), direct.clone(), limits, state.closing.clone());
    let overdue = transport.overdue();
    let running = match rmcp::serve_server(service, transport).await {
        Ok(running) => running,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => {
            return Err(ErrorKind::Failed.because(format!("the MCP handshake failed: {error}")).with_source(error));
        }
    };
    direct.connect(running.peer().clone());
    match overdue.run_until_cancelled(running.waiting()).await {
        Some(ended) => drop(ended.map_err(|error| ErrorKind::Failed.caused_by(error))?),
        None => outbox.flushed().await,
    }
    Ok(())
}

fn start_threads(
    state: &ServerState,
    Streams { input, output }: Streams,
    outbox: Arc<Outbox>,
) -> io::Result<mpsc::Receiver<Vec<lines::Line>>> {
    let (sender, batches) = mpsc::channel(1);
    let limits = state.agent.limits().clone();
    std::thread::Builder::new().name("mcp-in".into()).spawn(move || {
        if let Err(error) = lines::read(input, &limits, &sender) {
            tracing::warn!("can't read from the MCP client: {error}");
        }
    })?;
    let closing = state.closing.clone();
    std::thread::Builder::new().name("mcp-out".into()).spawn(move || {
        outbox.write_to(output);
        closing.cancel();
    })?;
    Ok(batches)
}
