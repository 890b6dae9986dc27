//! The span of a client's request, which goes on from the client's own.

use helve_core::trace::TraceParent;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use tracing::Span;
use tracing::field::Empty;

/// `tool` is the pipeline's name for what is asked for.
pub(crate) fn of_request(method: &str, tool: &str, context: &RequestContext<RoleServer>) -> Span {
    let span = tracing::info_span!(
        "mcp",
        otel.name = if method == "tools/call" { format!("{method} {tool}") } else { method.to_owned() },
        otel.kind = "server",
        otel.status_code = Empty,
        "error.type" = Empty,
        mcp.method.name = method,
        mcp.protocol.version = context.protocol_version().map(|version| version.to_string()),
        jsonrpc.request.id = %context.id,
        gen_ai.tool.name = (method == "tools/call").then_some(tool),
    );
    if !span.is_disabled()
        && let Some(parent) = context.meta.get_traceparent()
    {
        TraceParent { parent: parent.to_owned(), state: context.meta.get_tracestate().map(String::from) }.adopt(&span);
    }
    span
}
