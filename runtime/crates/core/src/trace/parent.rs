//! A span as another process names it: W3C's `traceparent` and `tracestate`.

#[cfg(feature = "otel")]
use opentelemetry::propagation::TextMapPropagator;
#[cfg(feature = "otel")]
use opentelemetry::trace::TraceContextExt;
#[cfg(feature = "otel")]
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
#[cfg(feature = "otel")]
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub struct TraceParent {
    pub parent: String,
    pub state: Option<String>,
}

#[cfg(feature = "otel")]
impl TraceParent {
    /// `None` unless the span is part of an OpenTelemetry trace.
    pub fn of(span: &Span) -> Option<Self> {
        let mut fields = std::collections::HashMap::new();
        TraceContextPropagator::new().inject_context(&span.context(), &mut fields);
        let state = fields.remove("tracestate").filter(|state| !state.is_empty());
        Some(Self { parent: fields.remove("traceparent")?, state })
    }

    /// Makes a span that hasn't been entered yet its child. One that is malformed changes nothing.
    pub fn adopt(self, span: &Span) {
        let fields = [("traceparent", self.parent), ("tracestate", self.state.unwrap_or_default())];
        let fields: std::collections::HashMap<String, String> =
            fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let context = TraceContextPropagator::new().extract_with_context(&opentelemetry::Context::new(), &fields);
        if context.span().span_context().is_valid() {
            // It fails only if nothing exports the span.
            let _ = span.set_parent(context);
        }
    }
}

#[cfg(not(feature = "otel"))]
impl TraceParent {
    pub fn of(_: &Span) -> Option<Self> {
        None
    }

    pub fn adopt(self, _: &Span) {}
}
