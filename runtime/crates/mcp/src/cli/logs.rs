//! Log lines and panic messages, on stderr.
//!
//! The only spans that matter here name an extension. Keeping one for each needs no registry of spans, which would cost
//! every call an allocation and every build four crates.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::RefCell;
use std::fmt::{Debug, Write};

use helve_core::agent::Linked;
use helve_core::{Error, ErrorKind, guard};
use parking_lot::RwLock;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_core::span::Current;

use super::printer::Printer;

thread_local! {
    /// The spans that this thread is inside, innermost last.
    static ENTERED: RefCell<Vec<Id>> = const { RefCell::new(Vec::new()) };
}

/// To be kept until the process ends.
pub(super) struct Logging {
    #[cfg(feature = "otel")]
    _export: Option<helve_core::trace::Export>,
}

pub(super) fn install(linked: &Linked, printer: Printer) -> Result<Logging, Error> {
    let filter = match std::env::var("HELVE_LOG") {
        Ok(text) if !text.is_empty() => Filter::parse(&text)?,
        _ => Filter::usual(linked),
    };
    let lines = LogLines { filter, printer: printer.clone(), extensions: RwLock::default() };
    #[cfg(feature = "otel")]
    let export = super::traces::install(lines)?;
    // A program that has a subscriber already keeps it.
    #[cfg(not(feature = "otel"))]
    let _ = tracing::subscriber::set_global_default(lines);
    std::panic::set_hook(Box::new(move |panic| {
        let trace = Backtrace::capture();
        if trace.status() == BacktraceStatus::Captured {
            // Whoever caught the panic reports its message.
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            printer.note(&format!("backtrace from {place}:\n{trace}"));
        }
        if !guard::is_guarded() {
            printer.note(&format!("error: a thread {panic}"));
        }
    }));
    Ok(Logging {
        #[cfg(feature = "otel")]
        _export: export,
    })
}

/// Of the rules whose prefix a target has, the longest decides.
struct Filter(Vec<Rule>);

struct Rule {
    prefix: String,
    level: LevelFilter,
}

impl Rule {
    fn new(prefix: impl Into<String>, level: LevelFilter) -> Self {
        Self { prefix: prefix.into(), level }
    }
}

impl Filter {
    fn usual(linked: &Linked) -> Self {
        let mut rules = vec![
            Rule::new("", LevelFilter::WARN),
            Rule::new("helve_core::agent", LevelFilter::INFO),
            // rmcp's worker prints the insides of errors that we report ourselves.
            Rule::new("rmcp::transport::worker", LevelFilter::OFF),
        ];
        for declared in linked.declared.iter().filter(|declared| !declared.built_in) {
            rules.push(Rule::new(declared.package.replace('-', "_"), LevelFilter::INFO));
        }
        Self(rules)
    }

    fn parse(text: &str) -> Result<Self, Error> {
        let mut rules = Vec::new();
        for rule in text.split(',').map(str::trim).filter(|rule| !rule.is_empty()) {
            rules.push(match rule.split_once('=') {
                Some((prefix, level)) => {
                    let level = level.parse().map_err(|error| {
                        let advice = "write it like `debug` or `warn,my_crate=trace`";
                        ErrorKind::Usage.because(format!("HELVE_LOG: {error}; {advice}"))
                    })?;
                    Rule::new(prefix, level)
                }
                None => rule.parse().map_or(Rule::new(rule, LevelFilter::TRACE), |level| Rule::new("", level)),
            });
        }
        Ok(Self(rules))
    }

    fn allows(&self, metadata: &Metadata<'_>) -> bool {
        let rules = self.0.iter().filter(|rule| metadata.target().starts_with(&rule.prefix));
        rules.max_by_key(|rule| rule.prefix.len()).is_some_and(|rule| *metadata.level() <= rule.level)
    }
}

struct LogLines {
    filter: Filter,
    printer: Printer,
    /// A span's id is its position here, counted from one.
    extensions: RwLock<Vec<ExtensionSpan>>,
}

#[derive(Clone)]
struct ExtensionSpan {
    name: String,
    metadata: &'static Metadata<'static>,
}

impl LogLines {
    fn with_innermost<T>(&self, read: impl FnOnce(Id, &ExtensionSpan) -> T) -> Option<T> {
        let id = ENTERED.try_with(|entered| entered.borrow().last().cloned()).ok()??;
        let position = usize::try_from(id.into_u64() - 1).ok()?;
        Some(read(id, self.extensions.read().get(position)?))
    }
}

impl Subscriber for LogLines {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        if metadata.is_span() {
            metadata.name() == "extension" && metadata.target().starts_with("helve_core")
        } else {
            self.filter.allows(metadata)
        }
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let name = Fields::of("name", |fields| attributes.record(fields)).main;
        let known = self.extensions.read().iter().position(|span| span.name == name);
        let position = known.unwrap_or_else(|| {
            let mut extensions = self.extensions.write();
            extensions.push(ExtensionSpan { name, metadata: attributes.metadata() });
            extensions.len() - 1
        });
        Id::from_u64(position as u64 + 1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, span: &Id) {
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().push(span.clone()));
    }

    fn exit(&self, _: &Id) {
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().pop());
    }

    fn current_span(&self) -> Current {
        self.with_innermost(|id, span| Current::new(id, span.metadata)).unwrap_or_else(Current::none)
    }

    fn event(&self, event: &Event<'_>) {
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            Level::INFO => "info",
            Level::DEBUG => "debug",
            Level::TRACE => "trace",
        };
        let tag = self.with_innermost(|_, span| format!("[{}] ", span.name)).unwrap_or_default();
        let Fields { main, rest, .. } = Fields::of("message", |fields| event.record(fields));
        self.printer.note(&format!("{level}: {tag}{}", (main + &rest).trim_start()));
    }
}

/// One field's value, and the others as `name=value`.
struct Fields {
    main_name: &'static str,
    main: String,
    rest: String,
}

impl Fields {
    fn of(main_name: &'static str, record: impl FnOnce(&mut Self)) -> Self {
        let mut fields = Self { main_name, main: String::new(), rest: String::new() };
        record(&mut fields);
        fields
    }
}

impl Visit for Fields {
    /// Unquoted, as an escaped secret might slip past the redactor.
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let _ = match field.name() {
            name if name == self.main_name => write!(self.main, "{value:?}"),
            name => write!(self.rest, " {name}={value:?}"),
        };
    }
}
