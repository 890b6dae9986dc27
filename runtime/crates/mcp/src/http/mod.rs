//! Streamable HTTP: who may connect, how much they may ask, and stopping without losing a call.

mod binding;
mod endpoint;
mod port;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub use binding::Http;
pub(crate) use binding::check_token;
use endpoint::Admission;
use helve_core::{Error, ErrorKind};
use port::Port;
use tokio_util::sync::CancellationToken;

use crate::state::ServerState;

/// How long, once the port is closed, an open connection may still bring a request.
const LAST_REQUESTS: Duration = Duration::from_secs(1);

/// Serves until `stop` resolves, and then until the calls under way are answered.
pub(crate) async fn serve(state: Arc<ServerState>, http: Http, stop: impl Future<Output = ()>) -> Result<(), Error> {
    let failed = |error: io::Error| ErrorKind::Failed.because(format!("can't serve HTTP: {error}")).with_source(error);
    let Http { listener, token, hosts, origins, .. } = http;
    if let Some(token) = &token {
        state.agent.redactor().add(token);
    }
    let sessions_end = CancellationToken::new();
    let _ends_sessions = sessions_end.clone().drop_guard();
    let routes = endpoint::routes(state.clone(), Admission { token, hosts, origins }, sessions_end);
    let port = Port::new(listener, state.closing.clone()).map_err(failed)?;
    let closing = state.closing.clone();
    let serving = axum::serve(port, routes).with_graceful_shutdown(async move {
        closing.cancelled().await;
        tokio::time::sleep(LAST_REQUESTS).await;
    });
    let overdue = async {
        stop.await;
        state.closing.cancel();
        tokio::time::sleep(state.agent.limits().call_time.saturating_add(LAST_REQUESTS * 2)).await;
    };
    tokio::select! {
        result = serving => result.map_err(failed),
        () = overdue => Err(ErrorKind::Failed.because("stopped with requests unanswered after `limits.call_time`")),
    }
}
