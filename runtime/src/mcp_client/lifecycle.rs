//! Opens a connection, in whichever era of the protocol the server speaks, and ends it.

use std::sync::Arc;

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

/// Dropping this ends the connection and kills its process.
pub(super) struct ConnectionOwner {
    connection: Arc<Connection>,
    stop: Option<RunningServiceCancellationToken>,
    service: AbortOnDropHandle<()>,
    child: Option<Child>,
    listener: Option<AbortOnDropHandle<()>>,
}

impl ConnectionOwner {
    pub(super) async fn open(
        server: &McpServer,
        context: &ClientContext,
        announce: Announce,
    ) -> Result<Self, ServerError> {
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let mut owner = match Self::attempt(server, context, announce.clone(), either).await {
            Ok(owner) => owner,
            Err(error) if error.is_in_entry() => return Err(error),
            // Some older servers exit, or answer oddly, when their first request isn't `initialize`.
            Err(_) => Self::attempt(server, context, announce, ClientLifecycleMode::Initialize).await?,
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
        announce: Announce,
        mode: ClientLifecycleMode,
    ) -> Result<Self, ServerError> {
        let handler = Handler::new(server.name(), announce);
        let most = context.limits.message_bytes;
        match server.command() {
            Some(program) => {
                let (child, Pipes { output, input }) = Child::start(server, program, context)?;
                let pipes = AsyncRwTransport::new_client(output, input).with_max_line_length(most);
                Self::greet(pipes, handler, mode, Some(child)).await
            }
            #[cfg(feature = "http")]
            None => Self::greet(over_http(server, most)?, handler, mode, None).await,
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
        let transport = Watched { transport, handler: handler.clone() };
        let service = match serve_client_with_lifecycle(handler.clone(), transport, mode).await {
            Ok(service) => service,
            Err(error) => return Err(handshake_error(error, child.as_mut()).await),
        };
        let connection = Arc::new(Connection::new(service.peer().clone(), handler));
        let stop = Some(service.cancellation_token());
        let service = tokio::spawn(async move { drop(service.waiting().await) });
        Ok(Self { connection, stop, service: AbortOnDropHandle::new(service), child, listener: None })
    }

    pub(super) fn connection(&self) -> Arc<Connection> {
        self.connection.clone()
    }

    pub(super) async fn until_lost(&mut self) -> ServerError {
        let _ = (&mut self.service).await;
        self.stop = None;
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
        return ServerError::Unauthorised;
    }
    if let Some(ending) = ending_of(child).await {
        return ending;
    }
    match error {
        ClientInitializeError::TransportError { error, .. } => ServerError::Unreachable(error.error),
        other => ServerError::Handshake(Box::new(other)),
    }
}

#[cfg(feature = "http")]
fn over_http(server: &McpServer, most: usize) -> Result<impl Transport<RoleClient> + 'static, ServerError> {
    use http::{HeaderName, HeaderValue};
    use rmcp::transport::streamable_http_client::{StreamableHttpClientTransport, StreamableHttpClientTransportConfig};

    let url = server.url().and_then(|url| url::Url::parse(url).ok());
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(ServerError::WrongUrl)?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in server.headers() {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(ServerError::WrongHeader { name: name.clone() });
        };
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    Ok(StreamableHttpClientTransport::from_config(config.max_sse_event_size(most).max_json_response_size(most)))
}
