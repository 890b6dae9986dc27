//! Reading a resource, filling in a template and completing an argument, each as a call of a tool that nothing lists.

use std::sync::Arc;

use helve::catalog::{Catalog, Command, Entry, Origin, Resource, Template};
use helve::{Args, Content, Failure, Output, ToolDefinition};
use serde_json::{Value, json};

use super::context::CallContext;
use super::state::{CallOptions, CallState};
use super::steps;
use crate::{address, text};

/// One such call, ready to be made.
pub struct Reading {
    entry: Entry<ToolDefinition>,
    args: Args,
    /// Set for a resource.
    document: Option<Document>,
}

/// What the pieces of a resource are said to be, unless they say so themselves.
struct Document {
    address: String,
    mime: Option<String>,
}

/// How an argument is completed.
pub enum Suggester {
    /// By the author's function, whose result is a list of texts.
    Function(Reading),
    /// From the parameter's schema.
    Known(Vec<String>),
}

/// The argument that is being typed.
pub struct Typing<'a> {
    pub parameter: &'a str,
    pub typed: &'a str,
    pub others: Args,
}

impl Reading {
    pub fn of_address(resources: &Catalog<Resource>, address: &str) -> Option<Self> {
        let (entry, args) = address::resolve(resources, address)?;
        Some(Self::of_resource(entry, address, args))
    }

    pub fn of_resource(entry: &Entry<Resource>, address: &str, args: Args) -> Self {
        let document = Document { address: address.to_owned(), mime: entry.item().mime().map(String::from) };
        Self { document: Some(document), ..Self::of(entry.item().__reader().clone(), entry.origin(), args) }
    }

    pub fn of_template(entry: &Entry<Template>, args: Args) -> Self {
        Self::of(entry.item().__reader().clone(), entry.origin(), args)
    }

    fn of(reader: Arc<ToolDefinition>, origin: &Origin, args: Args) -> Self {
        Self { entry: Entry::__new(reader, origin.clone()), args, document: None }
    }

    /// The tool that the pipeline will call.
    pub fn reader(&self) -> &ToolDefinition {
        self.entry.item()
    }

    pub fn args(&self) -> &Args {
        &self.args
    }

    /// Takes it through the pipeline. Each piece of a resource comes back as a document with an address and a type.
    pub async fn run(self, context: CallContext, options: CallOptions) -> Output {
        let address = self.document.as_ref().map(|document| document.address.as_str().into());
        let call = CallState::new(context, CallOptions { address, ..options });
        let output = steps::call_unlisted(call, &self.entry, Value::Object(self.args).into()).await.into_inner();
        match self.document {
            Some(document) if !output.is_error() => document.of(&output),
            _ => output,
        }
    }
}

/// The result of a read at an address that no resource has.
pub fn unknown_address<'a>(address: &str, known: impl IntoIterator<Item = &'a str>) -> Output {
    Output::error(text::unknown("resource", address, known)).with_failure(Failure::NotFound)
}

impl Document {
    fn of(&self, output: &Output) -> Output {
        let mime_or = |usual: &'static str| self.mime.as_deref().unwrap_or(usual);
        let text_type = mime_or(if output.value().is_some() { "application/json" } else { "text/plain" });
        let mut read = Output::new();
        for piece in output.content() {
            read = match piece {
                Content::Text(text) => read.with_resource(&self.address, text_type, text),
                Content::Image { mime, data, .. } | Content::Audio { mime, data, .. } => {
                    read.with_blob(&self.address, mime, data.as_slice())
                }
                Content::Resource { uri, mime, text, .. } => read.with_resource(uri, mime, text),
                Content::Blob { uri, data, .. } if uri.is_empty() => {
                    read.with_blob(&self.address, mime_or("application/octet-stream"), data.as_slice())
                }
                Content::Blob { uri, mime, data, .. } => read.with_blob(uri, mime, data.as_slice()),
                Content::Link { uri, .. } => read.with_resource(&self.address, "text/uri-list", uri),
                _ => read,
            };
        }
        match output.value() {
            Some(value) => read.with_value(value.clone()),
            None => read,
        }
    }
}

impl Suggester {
    pub fn of_resource(entry: &Entry<Resource>, typing: Typing<'_>) -> Self {
        let resource = entry.item();
        Self::of(resource.__reader(), resource.__completions().of(typing.parameter), entry.origin(), typing)
    }

    pub fn of_template(entry: &Entry<Template>, typing: Typing<'_>) -> Self {
        let template = entry.item();
        Self::of(template.__reader(), template.__completions().of(typing.parameter), entry.origin(), typing)
    }

    pub fn of_command(entry: &Entry<Command>, typed: &str) -> Self {
        let Some(function) = entry.item().__completion() else { return Self::Known(Vec::new()) };
        let function = ToolDefinition::clone(function).with_name(format!("command:{}/complete", entry.item().name()));
        Self::asking(function, entry.origin(), Typing { parameter: "", typed, others: Args::new() })
    }

    /// The suggestions, of which there are none if the function fails.
    pub async fn values(self, context: CallContext) -> Vec<String> {
        match self {
            Self::Known(values) => values,
            Self::Function(reading) => {
                let output = reading.run(context, CallOptions::default()).await;
                output.value().and_then(|values| serde_json::from_value(values.clone()).ok()).unwrap_or_default()
            }
        }
    }

    fn of(
        reader: &ToolDefinition,
        function: Option<&Arc<ToolDefinition>>,
        origin: &Origin,
        typing: Typing<'_>,
    ) -> Self {
        let Some(function) = function else {
            let mut values = values_of(&reader.input_schema()["properties"][typing.parameter]);
            values.retain(|value| value.starts_with(typing.typed));
            return Self::Known(values);
        };
        // Whatever keeps a caller from the item keeps them from the values of its arguments.
        let name = format!("{}/complete", reader.name());
        Self::asking(ToolDefinition::clone(function).with_name(name).with_scopes(reader.scopes()), origin, typing)
    }

    fn asking(function: ToolDefinition, origin: &Origin, Typing { parameter, typed, others }: Typing<'_>) -> Self {
        let args = [("parameter", json!(parameter)), ("typed", json!(typed)), ("others", Value::Object(others))];
        let args = args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self::Function(Reading::of(Arc::new(function), origin, args))
    }
}

/// The values that a schema allows, if they are few.
fn values_of(schema: &Value) -> Vec<String> {
    if helve::__private::types(schema).contains(&"boolean") {
        return vec!["true".to_owned(), "false".to_owned()];
    }
    let listed = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
    let own = listed.filter_map(Value::as_str).map(String::from);
    own.chain(helve::__private::branches(schema).iter().flat_map(values_of)).collect()
}
