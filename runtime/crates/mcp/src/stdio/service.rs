//! The handler as rmcp's service loop and direct calls share it.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::{ClientNotification, ClientRequest, ProtocolVersion, ServerConfig, ServerResult};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, Service};

use crate::handler::Handler;

/// Boxes each request's future, whose kilobytes would be copied some twenty times as its task is spawned.
/// rmcp's `into_dyn` does that too, but the compiler then can't tell that serving is `Send`.
#[derive(Clone)]
pub(crate) struct StdioService(pub(crate) Arc<Handler>);

impl Service<RoleServer> for StdioService {
    fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> impl Future<Output = Result<ServerResult, ErrorData>> + Send + '_ {
        Box::pin(Handler::handle_request(&self.0, request, context))
    }

    fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> impl Future<Output = Result<(), ErrorData>> + Send + '_ {
        Handler::handle_notification(&self.0, notification, context)
    }

    fn get_info(&self) -> ServerConfig {
        Handler::get_info(&self.0)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Handler::supported_protocol_versions(&self.0)
    }
}
