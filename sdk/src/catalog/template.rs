use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::completion::{Completing, Completions};
use super::reader::{self, reader_properties};
use crate::__private::TemplateValue;
use crate::{Args, Call, Result, ToolDefinition};

/// Messages that a person sends by naming them. [`#[template]`](crate::template) makes one from a function.
///
/// It is a prompt to MCP clients, and a slash command in a chat. Its function gives text, a
/// [`Message`](crate::model::Message) or a `Vec` of them, or an [`Output`](crate::Output) with pictures and documents.
///
/// ```
/// use helve::catalog::Template;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Explain {
///     word: String,
/// }
///
/// let explain = Template::new("explain", "Asks what a word means.", |args: Explain, _| async move {
///     Ok(format!("Explain `{}` to a newcomer.", args.word))
/// });
/// assert_eq!(explain.input_schema()["required"][0], "word");
/// ```
#[derive(Clone)]
pub struct Template {
    name: String,
    reader: Arc<ToolDefinition>,
    pub(crate) completions: Completions,
}

opaque_debug!(Template, name);

impl Template {
    /// A template whose parameters are the fields of `A`.
    pub fn new<A, R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        fill: impl Fn(A, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: TemplateValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        Self::__filled_by(ToolDefinition::new(name, description, move |args, call| {
            let started = fill(args, call);
            async move { started.await.map(R::into_messages) }
        }))
    }

    /// A template with a JSON Schema written by hand, against which its arguments are validated.
    pub fn raw<R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        fill: impl Fn(Args, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        R: TemplateValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        Self::__filled_by(ToolDefinition::raw(name, description, schema, move |args, call| {
            let started = fill(args, call);
            async move { started.await.map(R::into_messages) }
        }))
    }

    /// One message that never changes.
    pub fn text(name: impl Into<String>, description: impl Into<String>, text: impl Into<String>) -> Self {
        let text: String = text.into();
        Self::raw(name, description, json!({ "type": "object" }), move |_, _| std::future::ready(Ok(text.clone())))
    }

    #[doc(hidden)]
    pub fn __filled_by(tool: ToolDefinition) -> Self {
        let name = tool.name().to_owned();
        Self { name, reader: reader::of("template", tool), completions: Completions::default() }
    }

    /// A read-only tool's result. Hooks and grants see the tool as it is.
    #[doc(hidden)]
    pub fn __of_tool(tool: ToolDefinition) -> Self {
        Self { name: tool.name().to_owned(), reader: Arc::new(tool), completions: Completions::default() }
    }

    properties! {
        /// Its name, without the slash. Hooks see its use as a call of `template:NAME`.
        text name;
    }

    reader_properties!();

    pub(super) fn check_name(&self) -> Result<()> {
        if self.name.contains(|letter: char| letter.is_whitespace() || letter == '/') {
            return Err(format!("`{}` can't be a template's name: use no space and no `/`", self.name).into());
        }
        reader::check_parameters(&self.name, &self.reader, self.completions.parameters())
    }
}
