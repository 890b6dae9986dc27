//! A look at a client's message before rmcp parses it.

use std::borrow::Cow;

use helve_core::Limits;
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, Extensions,
    GetExtensions, JsonRpcVersion2_0, RequestId, RequestMetaObject,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A call's arguments as the client wrote them. Parsed, they would lose a repeated key and a wide integer's digits.
///
/// A transport puts it among a request's extensions, where it is read in place of the parsed arguments.
#[derive(Clone)]
pub(crate) struct ArgumentText(pub(crate) String);

impl ArgumentText {
    pub(crate) fn new(arguments: &str, limits: &Limits) -> Option<Self> {
        // Text over the limit may be within it once its escapes and spaces are gone.
        (arguments.starts_with('{') && arguments.len() <= limits.argument_bytes).then(|| Self(arguments.to_owned()))
    }

    pub(crate) fn take(extensions: &mut Extensions) -> Option<Self> {
        #[cfg(feature = "http")]
        if let Some(request) = extensions.get_mut::<http::request::Parts>() {
            return request.extensions.remove();
        }
        extensions.remove()
    }
}

/// What a request or a notification is about. Of anything else it is empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Outline<'a> {
    #[serde(borrow)]
    pub(crate) method: Cow<'a, str>,
    #[serde(borrow)]
    pub(crate) params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Params<'a> {
    #[cfg(feature = "jwt")]
    #[serde(borrow)]
    pub(crate) name: Cow<'a, str>,
    #[cfg(feature = "jwt")]
    #[serde(borrow)]
    pub(crate) uri: Cow<'a, str>,
    #[serde(borrow, deserialize_with = "even_if_null")]
    arguments: Option<&'a RawValue>,
}

fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl<'a> Outline<'a> {
    pub(crate) fn of(message: &'a [u8]) -> Self {
        serde_json::from_slice(message).unwrap_or_default()
    }

    /// `None` unless it is a call with arguments.
    pub(crate) fn argument_text(&self, limits: &Limits) -> Option<ArgumentText> {
        ArgumentText::new(self.params.arguments.filter(|_| self.method == "tools/call")?.get(), limits)
    }

    /// The message that it was read from, if that has `null` for its arguments, which rmcp refuses, with `{}` instead.
    pub(crate) fn with_arguments_for_null(&self, message: &'a [u8]) -> Option<Vec<u8>> {
        let null = self.params.arguments.map(RawValue::get).filter(|text| *text == "null")?;
        let at = null.as_ptr().addr().checked_sub(message.as_ptr().addr())?;
        Some([message.get(..at)?, b"{}", message.get(at + null.len()..)?].concat())
    }
}

/// The commonest message. rmcp finds a message's type by trying each in turn, which costs more than
/// the rest of a call. Whatever this doesn't match is left to rmcp.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainCall<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    #[serde(borrow)]
    params: PlainParams<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainParams<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<RequestMetaObject>,
}

/// Keeps the arguments as text, which the pipeline reads straight into the tool's parameters.
pub(crate) fn plain_call(line: &[u8], limits: &Limits) -> Option<ClientJsonRpcMessage> {
    let PlainCall { id, params, .. } = serde_json::from_slice(line).ok()?;
    let arguments = ArgumentText::new(params.arguments.map_or("{}", RawValue::get), limits)?;
    let mut call = CallToolRequest::new(CallToolRequestParams::new(params.name));
    call.extensions.insert(arguments);
    if let Some(meta) = params.meta {
        call.extensions.insert(meta);
    }
    Some(ClientJsonRpcMessage::request(call.into(), id))
}

/// What rmcp's service loop would give the handler with this request, whose extensions and `_meta` it takes.
pub(crate) fn context_for(
    id: RequestId,
    request: &mut ClientRequest,
    peer: Peer<RoleServer>,
) -> RequestContext<RoleServer> {
    let mut context = RequestContext::new(id, peer);
    context.extensions = std::mem::take(request.extensions_mut());
    if let Some(meta) = context.extensions.remove() {
        context.meta = meta;
    }
    context
}
