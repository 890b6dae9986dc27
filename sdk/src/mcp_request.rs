use crate::Args;

/// The MCP request that a call serves. [`Call::mcp_request`](crate::Call::mcp_request) gives it.
///
/// The client wrote all of it, and nothing has checked it. Decide what a caller may do by their
/// [identity](crate::Identity), never by this.
///
/// ```
/// use helve::prelude::*;
///
/// /// Says which program is calling.
/// #[tool(read_only)]
/// fn which_client(call: &Call) -> Option<String> {
///     call.mcp_request()?.client_name().map(String::from)
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct McpRequest {
    client_name: Option<String>,
    client_version: Option<String>,
    meta: Args,
}

impl McpRequest {
    #[doc(hidden)]
    #[inline]
    pub fn __new(client_name: Option<String>, client_version: Option<String>, meta: Args) -> Self {
        Self { client_name, client_version, meta }
    }

    properties! {
        /// The name that the client gives itself.
        maybe_text client_name;
        /// The client's version.
        maybe_text client_version;
        /// The request's `_meta`, whole.
        value meta: Args;
    }
}
