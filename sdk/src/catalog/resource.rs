use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::completion::{Completing, Completions};
use super::reader::{self, reader_properties};
use crate::__private::{AddressPart, ResourceValue, parse_address};
use crate::{Args, Call, Result, ToolDefinition};

/// Data that is read at an address. [`#[resource]`](crate::resource) makes one from a function.
///
/// MCP clients list it and read it, and a person mentions it in a chat as `@notes://17`. Its function gives text,
/// bytes, a `serde_json::Value` or an [`Output`](crate::Output), or an `Option` of one, where `None` is "not found".
///
/// ```
/// use helve::catalog::Resource;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Square {
///     n: u32,
/// }
///
/// let squares = Resource::new("squares://{n}", "square", "A square number.", |args: Square, _| async move {
///     Ok(args.n.checked_mul(args.n).map(|square| square.to_string()))
/// });
/// let contribution = helve::Contribution::new().item(squares).item(Resource::text("app://motto", "motto", "Onward."));
/// ```
#[derive(Clone)]
pub struct Resource {
    uri: String,
    parts: Arc<[AddressPart]>,
    name: String,
    mime: Option<String>,
    reader: Arc<ToolDefinition>,
    pub(crate) completions: Completions,
}

opaque_debug!(Resource, uri, name);

impl Resource {
    /// A resource whose address is an RFC 6570 template. Its variables are the fields of `A`.
    pub fn new<A, R, F>(
        uri: impl Into<String>,
        name: impl Into<String>,
        description: impl Into<String>,
        read: impl Fn(A, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: ResourceValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let tool = ToolDefinition::new(name, description, move |args, call| {
            let started = read(args, call);
            async move { started.await.map(R::into_contents) }
        });
        Self::__read_by(uri.into(), tool)
    }

    /// Like [`new`](Self::new), with each variable as text, or as a list of texts.
    pub fn raw<R, F>(
        uri: impl Into<String>,
        name: impl Into<String>,
        description: impl Into<String>,
        read: impl Fn(Args, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        R: ResourceValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let uri: String = uri.into();
        let mut properties = Args::new();
        for variable in parse_address(&uri).unwrap_or_default().iter().flat_map(AddressPart::variables) {
            let kind = if variable.is_list { "array" } else { "string" };
            properties.insert(variable.name.clone(), json!({ "type": kind }));
        }
        let schema = json!({ "type": "object", "properties": properties });
        let tool = ToolDefinition::raw(name, description, schema, move |args, call| {
            let started = read(args, call);
            async move { started.await.map(R::into_contents) }
        });
        Self::__read_by(uri, tool)
    }

    /// A text that never changes.
    pub fn text(uri: impl Into<String>, name: impl Into<String>, text: impl Into<String>) -> Self {
        let text: String = text.into();
        Self::raw(uri, name, "", move |_, _| std::future::ready(Ok(text.clone())))
    }

    #[doc(hidden)]
    pub fn __read_by(uri: String, tool: ToolDefinition) -> Self {
        let resource = Self::__of_tool(uri, tool.clone());
        Self { reader: reader::of("resource", tool), ..resource }
    }

    /// A read-only tool's result. Hooks and grants see the tool as it is.
    #[doc(hidden)]
    pub fn __of_tool(uri: String, tool: ToolDefinition) -> Self {
        // A fault in the address is reported when the resource enters its catalog.
        let parts = parse_address(&uri).unwrap_or_default().into();
        let (name, completions) = (tool.name().to_owned(), Completions::default());
        Self { uri, parts, name, mime: None, reader: Arc::new(tool), completions }
    }

    properties! {
        /// Its address, or the template of its addresses.
        text uri;
        /// Its name. Hooks see a read as a call of `resource:NAME`.
        text name;
        /// The media type of what is read. Without one, text is `text/plain` and a value `application/json`.
        maybe_text mime / with_mime;
    }

    reader_properties!();

    /// The variables in its address. One that has none is listed to MCP clients as a resource, and any other as a
    /// resource template.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(AddressPart::variables).map(|variable| variable.name.as_str())
    }

    pub(super) fn check_address(&self) -> Result<()> {
        if !matches!(parse_address(&self.uri)?.first(), Some(AddressPart::Literal(start)) if start.contains(':')) {
            return Err(format!(
                "`{}` can't be a resource's address: start it with a scheme, as in `notes://`",
                self.uri
            )
            .into());
        }
        reader::check_parameters(&self.uri, &self.reader, self.variables().chain(self.completions.parameters()))
    }

    #[doc(hidden)]
    #[inline]
    pub fn __parts(&self) -> &[AddressPart] {
        &self.parts
    }
}
