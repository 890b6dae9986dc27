//! Writes the extension's logs to stderr, which the agent adds to its own.

use std::fmt::{Debug, Write};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

/// Warnings, and `info` from the extension's own crate.
pub(super) struct Logs {
    pub(super) own_crate: String,
}

struct Line(String);

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let _ = match field.name() {
            "message" => write!(self.0, "{value:?} "),
            name => write!(self.0, "{name}={value:?} "),
        };
    }
}

impl Subscriber for Logs {
    fn enabled(&self, about: &Metadata<'_>) -> bool {
        let most = if about.target().starts_with(&self.own_crate) { Level::INFO } else { Level::WARN };
        about.is_event() && *about.level() <= most
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = Line(String::new());
        event.record(&mut line);
        eprintln!("{}: {}", event.metadata().level().as_str().to_lowercase(), line.0.trim_end());
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
