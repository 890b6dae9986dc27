use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::__private::{Contributed, Transform};
use crate::catalog::{Command, Item, McpServer};
use crate::{Editor, Hook, Label, Preset, Result, ToolDefinition};

/// What an extension adds to an agent. The macros fill one in; [`contribute`](crate::contribute) adds more.
///
/// Where a method takes tool names, `*` stands for any text.
///
/// ```
/// use helve::{Contribution, FileTool};
///
/// let contribution = Contribution::new()
///     .prompt("The handbook is in /srv/handbook.")
///     .file_tools([FileTool::Read, FileTool::Grep])
///     .read_only_folder("/srv/handbook");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Contribution(pub(crate) Vec<Contributed>);

opaque_debug!(Contribution);

/// One of the built-in file tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileTool {
    /// Reads a file.
    Read,
    /// Writes a whole file.
    Write,
    /// Replaces text in a file.
    Edit,
    /// Finds files by name.
    Glob,
    /// Finds lines by pattern.
    Grep,
}

named!(FileTool { Read = "read", Write = "write", Edit = "edit", Glob = "glob", Grep = "grep" });

impl Contribution {
    /// A contribution of nothing.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, parts: impl IntoIterator<Item = Contributed>) -> Self {
        self.0.extend(parts);
        self
    }

    /// Adds an item to its catalog: a skill, a profile, a sub-agent, a provider and so on.
    pub fn item<T: Item>(self, item: T) -> Self {
        self.with([match item.check() {
            Ok(()) => Contributed::Item(Arc::new(item)),
            Err(fault) => Contributed::Fault(fault.to_string()),
        }])
    }

    /// Adds a tool.
    #[inline]
    pub fn tool(self, tool: ToolDefinition) -> Self {
        self.item(tool)
    }

    /// Adds a tool for each row of a table.
    pub fn presets<P: Sync>(self, table: &'static [Preset<P>]) -> Self {
        table.iter().map(Preset::to_tool).fold(self, Self::tool)
    }

    /// Adds a slash command.
    #[inline]
    pub fn command(self, command: Command) -> Self {
        self.item(command)
    }

    /// Adds an MCP server, whose tools appear as `mcp__<server>__<tool>`.
    #[inline]
    pub fn mcp_server(self, server: McpServer) -> Self {
        self.item(server)
    }

    /// Adds a hook.
    #[inline]
    pub fn hook(self, hook: Hook) -> Self {
        self.with([Contributed::Hook(hook.0)])
    }

    /// Adds a transform.
    pub fn transform<T: Item>(self, edit: impl Fn(&mut Editor<T>) -> Result<()> + Send + Sync + 'static) -> Self {
        self.with([Contributed::Transform(Transform::new(edit))])
    }

    /// Adds to this extension's section of the system prompt.
    pub fn prompt(self, text: impl Into<String>) -> Self {
        let text: String = text.into();
        self.with([Contributed::Prompt(Arc::new(move || Some(text.clone())))])
    }

    /// Adds a line that `/help` shows and the model is told.
    pub fn help(self, line: impl Into<String>) -> Self {
        self.with([Contributed::Help(line.into())])
    }

    /// Declares tools read-only, whoever defines them and whatever they say.
    pub fn read_only_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(names.into_iter().map(|name| Contributed::ReadOnly(name.into())))
    }

    /// Declares that tools ask the person themselves.
    pub fn self_asking_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(names.into_iter().map(|name| Contributed::SelfAsking(name.into())))
    }

    /// Believes these MCP servers when they say that a tool is read-only.
    pub fn read_only_hint_servers(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(names.into_iter().map(|name| Contributed::TrustHints(name.into())))
    }

    /// Says how calls of a tool are shown.
    pub fn label(self, tool: impl Into<String>, label: Label) -> Self {
        self.with([Contributed::Label(tool.into(), label)])
    }

    /// Gives sessions these built-in file tools.
    pub fn file_tools(self, tools: impl IntoIterator<Item = FileTool>) -> Self {
        self.with(tools.into_iter().map(Contributed::FileTool))
    }

    /// Opens a folder to `read`, `glob` and `grep` alone, even inside the working folder.
    pub fn read_only_folder(self, folder: impl Into<PathBuf>) -> Self {
        self.with([Contributed::ReadOnlyFolder(folder.into())])
    }

    /// Keeps file tools out of a folder. A refusal names `use_instead`.
    pub fn tool_only_folder(self, folder: impl Into<PathBuf>, use_instead: impl Into<String>) -> Self {
        self.with([Contributed::ToolOnlyFolder(folder.into(), use_instead.into())])
    }

    /// Hands the host program a value, which it fetches by this name.
    pub fn api(self, name: impl Into<String>, value: impl Any + Send + Sync) -> Self {
        self.with([Contributed::Api(name.into(), Arc::new(value))])
    }

    /// Claims a namespace for metadata on results.
    #[inline]
    pub fn namespace(self, namespace: Namespace) -> Self {
        self.with([Contributed::Namespace(namespace)])
    }
}

type Rows = dyn Fn(&[Value]) -> Vec<(String, String)> + Send + Sync;

/// A name under which one extension writes [metadata](crate::events::AfterTool::set_metadata).
///
/// Its function sums up what a session's results carry, as rows of `/context`.
///
/// ```
/// use helve::{Contribution, Namespace};
///
/// let costs = Namespace::new("costs", |all| {
///     let cents: u64 = all.iter().filter_map(|value| value.as_u64()).sum();
///     vec![("Spent on searches".to_owned(), format!("{cents} cents"))]
/// });
/// let contribution = Contribution::new().namespace(costs);
/// ```
#[derive(Clone)]
pub struct Namespace {
    name: String,
    rows: Arc<Rows>,
}

opaque_debug!(Namespace, name);

impl Namespace {
    /// A namespace, and how to sum up all that a session holds under it as rows for `/context`.
    pub fn new(
        name: impl Into<String>,
        rows: impl Fn(&[Value]) -> Vec<(String, String)> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), rows: Arc::new(rows) }
    }

    properties! {
        /// The name.
        text name;
    }

    /// The rows, each a label and a value, for these pieces of metadata.
    #[inline]
    pub fn rows(&self, metadata: &[Value]) -> Vec<(String, String)> {
        (self.rows)(metadata)
    }
}
