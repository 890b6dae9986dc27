//! Sends spans to an OpenTelemetry collector, as the standard variables say.

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

use crate::{Error, ErrorKind};

/// Dropping it sends what is left.
pub struct Export(SdkTracerProvider);

impl Export {
    /// `None` unless the environment names a collector.
    pub fn start() -> Result<Option<Self>, Error> {
        let variable = |name: &str| std::env::var(name).unwrap_or_default().trim().to_lowercase();
        let endpoints = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];
        let is_off = variable("OTEL_SDK_DISABLED") == "true" || variable("OTEL_TRACES_EXPORTER") == "none";
        if is_off || endpoints.iter().all(|name| variable(name).is_empty()) {
            return Ok(None);
        }
        let protocols = ["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"];
        if let Some(name) = protocols.into_iter().find(|name| !variable(name).is_empty())
            && variable(name) != "http/protobuf"
        {
            let advice = "traces are sent as `http/protobuf`, which a collector takes on port 4318";
            return Err(ErrorKind::Configuration.because(format!("{name}: {advice}")));
        }
        let exporter = SpanExporter::builder().with_http().build().map_err(|error| {
            ErrorKind::Configuration.because(format!("traces can't be sent as the OTEL_ variables say: {error}"))
        })?;
        Ok(Some(Self(SdkTracerProvider::builder().with_batch_exporter(exporter).build())))
    }

    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        let layer = tracing_opentelemetry::layer().with_tracer(self.0.tracer("helve"));
        layer.with_location(false).with_threads(false).with_filter(filter_fn(is_exported))
    }
}

/// Log lines aren't, as they may hold anything. rmcp's spans last as long as a connection, and would join its calls.
pub fn is_exported(metadata: &Metadata<'_>) -> bool {
    metadata.is_span() && *metadata.level() <= Level::INFO && !metadata.target().starts_with("rmcp")
}

impl Drop for Export {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown() {
            tracing::warn!("the last spans weren't sent: {error}");
        }
    }
}
