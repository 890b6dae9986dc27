//! Streamable HTTP: who may connect, how much they may ask, and stopping without losing a call.

mod access;
mod binding;
mod body;
mod connection;
mod direct;
mod endpoint;
mod identify;
#[cfg(feature = "jwt")]
mod jwt;
mod port;
mod service;
mod session_calls;
mod sessions;
mod sites;
mod verdict;

use std::io;
use std::sync::Arc;

pub use access::{Access, Authenticated};
pub use binding::Http;
pub(crate) use binding::check_token;
pub use body::HttpBody;
use endpoint::{Endpoint, LAST_REQUESTS};
use helve_core::{Error, ErrorKind};
use identify::OwnPort;
#[cfg(feature = "jwt")]
pub use jwt::Claims;
pub use service::HttpService;

use crate::state::ServerState;

/// Serves until `stop` resolves, and then until the calls under way are answered.
pub(crate) async fn serve(state: Arc<ServerState>, http: Http, stop: impl Future<Output = ()>) -> Result<(), Error> {
    let failed = |error: io::Error| ErrorKind::Failed.because(format!("can't serve HTTP: {error}")).with_source(error);
    if !state.access.has_users() {
        check_token(http.address(), http.token.as_deref())
            .map_err(|unfit| ErrorKind::Configuration.caused_by(unfit))?;
    } else if http.token.is_some() {
        let reason = "a server that identifies its users can't also have one token for all; leave the token out";
        return Err(ErrorKind::Configuration.because(reason));
    }
    let Http { listener, token, hosts, origins, .. } = http;
    if let Some(token) = &token {
        state.agent.redactor().add(token);
    }
    let endpoint = Arc::new(Endpoint::new(state.clone(), Some(OwnPort { token, hosts, origins })));
    let overdue = async {
        stop.await;
        state.closing.cancel();
        tokio::time::sleep(state.agent.limits().call_time.saturating_add(LAST_REQUESTS * 2)).await;
    };
    tokio::select! {
        result = port::serve(listener, endpoint) => result.map_err(failed),
        () = overdue => Err(ErrorKind::Failed.because("stopped with requests unanswered after `limits.call_time`")),
    }
}
