//! Opens a connection, in whichever era of the protocol the server speaks, and ends it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use helve::catalog::McpServer;
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningServiceCancellationToken, serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::child::{Child, Pipes};
use super::connection::{BRIEFLY, Connection};
use super::context::ClientContext;
use super::error::ServerError;
use super::handler::{Announce, Handler, Watched};
use super::probe::{LONGEST_SILENCE, Probing};
use super::user::User;

/// Dropping this ends the connection and kills its process.
pub(super) struct ConnectionOwner {
    connection: Arc<Connection>,
    handler: Arc<Handler>,
    stop: Option<RunningServiceCancellationToken>,
    service: AbortOnDropHandle<()>,
    child: Option<Child>,
    listener: Option<AbortOnDropHandle<()>>,
}

impl ConnectionOwner {
    pub(super) async fn open(
        server: &McpServer,
        context: &ClientContext,
        user: &User,
        announce: Announce,
    ) -> Result<Self, ServerError> {
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let first = Self::attempt(server, context, user, announce.clone(), either);
        let first = match server.command() {
            Some(_) => first.await,
            // Over HTTP nothing can follow a first request that stays open.
            None => timeout(LONGEST_SILENCE, first).await.unwrap_or(Err(ServerError::Silent)),
        };
        let mut owner = match first {
            Ok(owner) => owner,
            Err(error) if error.is_in_entry() => return Err(error),
            // Some older servers exit, or answer oddly, when their first request isn't `initialize`.
            Err(first) => match Self::attempt(server, context, user, announce, ClientLifecycleMode::Initialize).await {
                Ok(owner) => owner,
                // A newer server may refuse `initialize` before it looks for a token.
                Err(_) if first.wants_login() => return Err(first),
                Err(second) => return Err(second),
            },
        };
        let connection = owner.connection();
        if connection.needs_listener() {
            let first = connection.subscribe().await;
            owner.listener = Some(AbortOnDropHandle::new(tokio::spawn(connection.listen(first))));
        }
        Ok(owner)
    }

    async fn attempt(
        server: &McpServer,
        context: &ClientContext,
        #[cfg_attr(not(feature = "http"), expect(unused_variables, reason = "only HTTP has logins"))] user: &User,
        announce: Announce,
        mode: ClientLifecycleMode,
    ) -> Result<Self, ServerError> {
        let handler = Handler::new(server.name(), announce);
        let most = context.limits.message_bytes;
        match server.command() {
            Some(program) => {
                let (child, Pipes { output, input }) = Child::start(server, program, context)?;
                let pipes = AsyncRwTransport::new_client(output, input).with_max_line_length(most);
                Self::greet(Probing::new(pipes), handler, mode, Some(child)).await
            }
            #[cfg(feature = "http")]
            None => {
                let transport = super::http::transport(
                    server,
                    most,
                    context.tokens_of(server, user),
                    handler.session_lost.clone(),
                )?;
                Self::greet(transport, handler, mode, None).await
            }
            #[cfg(not(feature = "http"))]
            None => Err(ServerError::NoHttp),
        }
    }

    async fn greet(
        transport: impl Transport<RoleClient> + 'static,
        handler: Arc<Handler>,
        mode: ClientLifecycleMode,
        mut child: Option<Child>,
    ) -> Result<Self, ServerError> {
        let transport = Watched::new(transport, handler.clone());
        let greeted = tokio::select! {
            greeted = serve_client_with_lifecycle(handler.clone(), transport, mode) => greeted,
            Some(()) = async { child.as_mut()?.until_crashed().await } => {
                return Err(ending_of(child.as_mut()).await.unwrap_or(ServerError::Closed));
            }
        };
        let service = match greeted {
            Ok(service) => service,
            Err(error) => return Err(handshake_error(error, child.as_mut()).await),
        };
        let connection = Arc::new(Connection::new(service.peer().clone(), handler.clone()));
        let stop = Some(service.cancellation_token());
        let service = tokio::spawn(async move { drop(service.waiting().await) });
        Ok(Self { connection, handler, stop, service: AbortOnDropHandle::new(service), child, listener: None })
    }

    pub(super) fn connection(&self) -> Arc<Connection> {
        self.connection.clone()
    }

    pub(super) async fn until_lost(&mut self) -> ServerError {
        tokio::select! {
            _ = &mut self.service => {}
            Some(()) = async { self.child.as_mut()?.until_dead().await } => {}
            () = self.handler.session_lost.cancelled() => return ServerError::SessionLost,
        }
        self.handler.closed.store(true, Ordering::Release);
        if let Some(stop) = self.stop.take() {
            stop.cancel();
        }
        ending_of(self.child.as_mut()).await.unwrap_or(ServerError::Closed)
    }

    pub(super) async fn close(mut self) {
        self.listener = None;
        if let Some(stop) = self.stop {
            // The cancellations of abandoned calls go out first.
            let _ = timeout(BRIEFLY, self.connection.drain()).await;
            stop.cancel();
            let _ = timeout(BRIEFLY, self.service).await;
        }
        if let Some(child) = self.child {
            child.end().await;
        }
    }
}

async fn ending_of(child: Option<&mut Child>) -> Option<ServerError> {
    child?.ending().await
}

async fn handshake_error(error: ClientInitializeError, child: Option<&mut Child>) -> ServerError {
    if let ClientInitializeError::JsonRpcError(refusal) = error {
        return ServerError::Refused(refusal);
    }
    if error.is_authorization_required() {
        return ServerError::Unauthorised { challenge: None };
    }
    if let Some(ending) = ending_of(child).await {
        return ending;
    }
    match error {
        ClientInitializeError::TransportError { error, .. } => match ServerError::of_transport(error.error) {
            // No call was under way.
            ServerError::WentAway => ServerError::Closed,
            other => other,
        },
        other => ServerError::Handshake(Box::new(other)),
    }
}
