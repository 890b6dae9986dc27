//! What spans have in common. Their fields are named as in OpenTelemetry's conventions, which `tracing-opentelemetry`
//! passes on. Only with the feature `otel` does a trace cross to another process.

#[cfg(feature = "otel")]
mod export;
mod fields;
mod parent;

#[cfg(feature = "otel")]
pub use export::{Export, is_exported};
pub use fields::{fail, shows_content};
pub use parent::TraceParent;
