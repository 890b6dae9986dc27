//! Faultless calls of 2026-07-28, which go straight to the handler.
//!
//! rmcp starts a whole service, with its tasks and channels, for each such request. Anything that it might refuse, or
//! answer with a stream, is still left to it.

use std::sync::{Arc, OnceLock};

use http::request::Parts;
use http::{HeaderMap, Method, Response, StatusCode};
use rmcp::model::{ClientRequest, JsonRpcMessage, ProtocolVersion, RequestId, RequestMetaObject, ServerJsonRpcMessage};
use rmcp::service::serve_directly;
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_SESSION_ID, JSON_MIME_TYPE};
use rmcp::{Peer, RoleServer, Service};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::body::{self, HttpBody};
use crate::client::Client;
use crate::handler::Handler;
use crate::message::{context_for, plain_call};
use crate::state::ServerState;

const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub(super) struct DirectCalls {
    state: Arc<ServerState>,
    calls: Arc<Semaphore>,
    /// rmcp wants one for each request. Such a client is only ever answered, so this one leads nowhere.
    peer: OnceLock<Peer<RoleServer>>,
}

pub(super) struct DirectCall {
    id: RequestId,
    request: ClientRequest,
}

impl DirectCalls {
    pub(super) fn new(state: Arc<ServerState>, calls: Arc<Semaphore>) -> Self {
        Self { state, calls, peer: OnceLock::new() }
    }

    pub(super) fn accept(&self, head: &Parts, message: &[u8]) -> Option<DirectCall> {
        let is_plain = is_plain_post(head, &VERSION)
            && only(&head.headers, "mcp-method") == Some("tools/call")
            && !head.headers.contains_key(HEADER_SESSION_ID)
            && !head.headers.keys().any(|name| name.as_str().starts_with("mcp-param-"));
        if !is_plain {
            return None;
        }
        let JsonRpcMessage::Request(sent) = plain_call(message, self.state.agent.limits())? else { return None };
        let ClientRequest::CallToolRequest(call) = &sent.request else { return None };
        let meta = call.extensions.get::<RequestMetaObject>()?;
        let is_plain = only(&head.headers, "mcp-name") == Some(&call.params.name)
            && meta.protocol_version() == Some(VERSION)
            && meta.missing_required_keys(&VERSION).is_empty()
            && meta.get_progress_token().is_none()
            && !binds_headers(self.state.offers().whole.callable.get(&call.params.name)?.input_schema());
        is_plain.then_some(DirectCall { id: sent.id, request: sent.request })
    }

    /// Dropping this cancels the call, as when the client hangs up.
    pub(super) async fn answer(
        &self,
        DirectCall { id, mut request }: DirectCall,
        client: Client,
    ) -> Response<HttpBody> {
        let handler = || Handler::new(self.state.clone(), client.clone(), Some(self.calls.clone()));
        let nowhere = || serve_directly(handler(), (tokio::io::empty(), tokio::io::sink()), None).peer().clone();
        let context = context_for(id.clone(), &mut request, self.peer.get_or_init(nowhere).clone());
        let answer = match Box::pin(handler().handle_request(request, context)).await {
            Ok(result) => ServerJsonRpcMessage::response(result, id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
        };
        match serde_json::to_vec(&answer) {
            Ok(answer) => body::response(StatusCode::OK, JSON_MIME_TYPE, answer),
            Err(error) => body::text(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }
}

/// A header's value, unless it has none or several.
pub(super) fn only<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

pub(super) fn is_plain_post(head: &Parts, version: &ProtocolVersion) -> bool {
    let headers = &head.headers;
    let accepts = |kind: &str| only(headers, "accept").is_some_and(|list| list.split(',').any(|it| it.trim() == kind));
    head.method == Method::POST
        && only(headers, "mcp-protocol-version") == Some(version.as_str())
        && only(headers, "content-type") == Some(JSON_MIME_TYPE)
        && accepts(JSON_MIME_TYPE)
        && accepts(EVENT_STREAM_MIME_TYPE)
}

/// Whether some argument has to be repeated in a header.
fn binds_headers(schema: &Value) -> bool {
    let mut properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    schema.get("x-mcp-header").is_some() || properties.any(|(_, property)| binds_headers(property))
}
