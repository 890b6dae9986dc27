//! Exporting spans, beside the log lines.

use helve_core::Error;
use helve_core::trace::{Export, is_exported};
use tracing::span::{Attributes, Id};
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

/// Installs a subscriber that also exports, if the environment asks for that.
pub(super) fn install(lines: impl Subscriber + Send + Sync) -> Result<Option<Export>, Error> {
    let export = Export::start()?;
    // A program that has a subscriber already keeps it.
    let _ = match &export {
        Some(export) => {
            let both = tracing_subscriber::registry().with(export.layer()).with(Forward(lines));
            tracing::subscriber::set_global_default(both)
        }
        None => tracing::subscriber::set_global_default(lines),
    };
    Ok(export)
}

/// A subscriber as a layer.
struct Forward<T>(T);

/// What that subscriber calls a span.
struct OwnId(Id);

fn own_id<S: Subscriber + for<'a> LookupSpan<'a>>(id: &Id, context: &Context<'_, S>) -> Option<Id> {
    Some(context.span(id)?.extensions().get::<OwnId>()?.0.clone())
}

impl<T: Subscriber, S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Forward<T> {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        is_exported(metadata) || self.0.enabled(metadata)
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id).filter(|span| self.0.enabled(span.metadata())) {
            span.extensions_mut().insert(OwnId(self.0.new_span(attributes)));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if let Some(own) = own_id(id, &context) {
            self.0.enter(&own);
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        if let Some(own) = own_id(id, &context) {
            self.0.exit(&own);
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        self.0.event(event);
    }
}
