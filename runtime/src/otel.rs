//! Sends the spans of runs, requests to models, calls and approvals to an OpenTelemetry collector.
//!
//! `helve_runtime::main()` does this by itself. A program that has a `tracing` subscriber of its own adds
//! `tracing_opentelemetry`'s layer (version 0.34) to that instead.
//!
//! ```no_run
//! # async fn answer(session: helve_runtime::Session, headers: http::HeaderMap) -> Result<(), helve_runtime::Error> {
//! // Once, in `main`:
//! let _traces = helve_runtime::otel::install()?;
//!
//! // For each request:
//! let reply = helve_runtime::otel::serve("POST /chat", &headers, session.run("Hello")).await?;
//! # Ok(()) }
//! ```

use helve_core::trace::{Export, TraceParent};
use tracing::{Instrument, Level};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Layer, SubscriberExt};

use crate::{Error, ErrorKind};

/// Dropping it sends the spans that are left, so keep it until `main` ends.
#[must_use]
pub struct Traces {
    _export: Option<Export>,
}

/// Installs the process's `tracing` subscriber. It prints log lines on stderr as `HELVE_LOG` says, and exports spans if
/// `OTEL_EXPORTER_OTLP_ENDPOINT` or `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT` is set.
pub fn install() -> Result<Traces, Error> {
    let wanted: Targets = match std::env::var("HELVE_LOG") {
        Ok(text) if !text.is_empty() => {
            text.parse().map_err(|error| ErrorKind::Configuration.because(format!("HELVE_LOG: {error}")))?
        }
        _ => Targets::new()
            .with_default(Level::INFO)
            .with_targets([("rmcp", Level::ERROR), ("opentelemetry", Level::WARN)]),
    };
    let export = Export::start()?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_filter(wanted);
    let subscriber = tracing_subscriber::registry().with(export.as_ref().map(Export::layer)).with(lines);
    tracing::subscriber::set_global_default(subscriber).map_err(|error| ErrorKind::Configuration.caused_by(error))?;
    Ok(Traces { _export: export })
}

/// Does the work of an HTTP request in a span, which goes on from the request's `traceparent` if it has one.
///
/// `name` is the method and the route, such as `GET /orders/{id}`.
pub fn serve<F: Future>(name: &str, headers: &http::HeaderMap, work: F) -> impl Future<Output = F::Output> + use<F> {
    let span = tracing::info_span!("request", otel.name = name, otel.kind = "server");
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.to_owned());
    if let Some(parent) = header("traceparent") {
        TraceParent { parent, state: header("tracestate") }.adopt(&span);
    }
    work.instrument(span)
}

impl std::fmt::Debug for Traces {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Traces").finish_non_exhaustive()
    }
}
