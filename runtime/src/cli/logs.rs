//! Log lines and panic messages, on stderr.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::{Debug, Write};

use helve_core::agent::FAULTS;
use helve_core::guard;
#[cfg(feature = "otel")]
use helve_core::trace::{Export, is_exported};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

use super::exit::Exit;
use super::screen::{self, Stream, Tone};
use crate::Host;

/// How the person learns of the catalogs' faults.
#[derive(Clone, Copy)]
pub(super) enum CatalogFaults {
    Logged,
    /// The subcommand lists them itself.
    Listed,
}

/// To be kept until the process ends.
pub(super) struct Logging {
    #[cfg(feature = "otel")]
    export: Option<Export>,
}

impl Logging {
    /// A program that has a subscriber already keeps it.
    #[cfg(not(feature = "otel"))]
    fn start(wanted: Targets) -> Result<Self, Exit> {
        let lines = Lines { wanted, is_span_needed: names_extension };
        let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines));
        Ok(Self {})
    }

    #[cfg(feature = "otel")]
    fn start(wanted: Targets) -> Result<Self, Exit> {
        let (logging, registry) = (Self { export: Export::start()? }, tracing_subscriber::registry());
        let _ = match &logging.export {
            Some(export) => {
                let lines = Lines { wanted, is_span_needed: is_exported };
                tracing::subscriber::set_global_default(registry.with(export.layer()).with(lines))
            }
            None => tracing::subscriber::set_global_default(
                registry.with(Lines { wanted, is_span_needed: names_extension }),
            ),
        };
        Ok(logging)
    }
}

pub(super) fn install(host: &Host, faults: CatalogFaults) -> Result<Logging, Exit> {
    let wanted: Targets = match std::env::var("HELVE_LOG") {
        Ok(text) if !text.is_empty() => text.parse().map_err(|error| {
            Exit::usage(format_args!("HELVE_LOG: {error}; write it like `debug` or `warn,my_crate=trace`"))
        })?,
        _ => {
            let authored = host.declared().iter().filter(|declared| !declared.built_in);
            let crates = authored.map(|declared| (declared.package.replace('-', "_"), Level::INFO));
            let ours = [
                ("helve_core::agent", Level::INFO),
                ("helve_runtime::dropped_in", Level::INFO),
                ("helve_bridge", Level::INFO),
            ];
            // rmcp's worker prints the insides of errors that we report ourselves.
            let muted = ("rmcp::transport::worker", LevelFilter::OFF);
            Targets::new().with_default(Level::WARN).with_targets(ours).with_targets([muted]).with_targets(crates)
        }
    };
    let wanted = match faults {
        CatalogFaults::Logged => wanted,
        CatalogFaults::Listed => wanted.with_target(FAULTS, LevelFilter::OFF),
    };
    let logging = Logging::start(wanted)?;
    std::panic::set_hook(Box::new(|panic| {
        let trace = Backtrace::capture();
        if trace.status() == BacktraceStatus::Captured {
            // Whoever caught the panic reports its message.
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            screen::note(format!("backtrace from {place}:\n{trace}"));
        }
        if !guard::is_guarded() {
            Exit::failed(format_args!("a thread {panic}")).report();
        }
    }));
    Ok(logging)
}

struct Lines {
    wanted: Targets,
    /// Whatever `wanted` says.
    is_span_needed: fn(&Metadata<'_>) -> bool,
}

/// The extension whose code runs inside a span.
struct Tag(String);

fn names_extension(metadata: &Metadata<'_>) -> bool {
    metadata.is_span() && metadata.name() == "extension"
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Lines {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        (self.is_span_needed)(metadata) || self.wanted.would_enable(metadata.target(), metadata.level())
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id).filter(|span| names_extension(span.metadata())) {
            let mut fields = Fields { main: "name", ..Fields::default() };
            attributes.record(&mut fields);
            span.extensions_mut().insert(Tag(fields.text));
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut fields = Fields { main: "message", ..Fields::default() };
        event.record(&mut fields);
        let mut spans = context.event_scope(event).into_iter().flatten();
        let tag = spans.find_map(|span| span.extensions().get::<Tag>().map(|tag| format!("[{}] ", tag.0)));
        let level = match *event.metadata().level() {
            Level::ERROR => Tone::Bad.name("error: "),
            Level::WARN => Tone::Caution.name("warning: "),
            Level::INFO => Tone::Faint.name("info: "),
            Level::DEBUG => Tone::Faint.name("debug: "),
            Level::TRACE => Tone::Faint.name("trace: "),
        };
        let (tag, text) = (tag.unwrap_or_default(), fields.text + &fields.rest);
        screen::line(Stream::Err, &[level, Tone::Strong.name(&tag), Tone::Plain.text(text.trim_start())]);
    }
}

/// One field's value, and the others as `name=value`.
#[derive(Default)]
struct Fields {
    main: &'static str,
    text: String,
    rest: String,
}

impl Visit for Fields {
    /// Unquoted, as an escaped secret might slip past the redactor.
    fn record_str(&mut self, field: &Field, value: &str) {
        if field.name() == self.main {
            self.text.push_str(value);
        } else {
            self.record_debug(field, &format_args!("{value}"));
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let _ = match field.name() {
            name if name == self.main => write!(self.text, "{value:?}"),
            name => write!(self.rest, " {name}={value:?}"),
        };
    }
}
