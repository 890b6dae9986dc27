//! Give an AI agent new abilities by annotating ordinary Rust.
//!
//! ```
//! use helve::prelude::*;
//!
//! /// Adds two integers.
//! #[tool(read_only)]
//! fn add(a: i64, b: i64) -> i64 {
//!     a + b
//! }
//! ```
//!
//! This crate is all that an extension names. A binary that links the extension and calls
//! `helve_runtime::main()` is an agent, an MCP server and a command line for it.
//!
//! Start with [`tool`] and [`extension`]. Tools and whatever else they add to an agent can also be built at run time, with
//! [`ToolDefinition`] and [`Contribution`].

#[macro_use]
mod properties;
#[macro_use]
mod identity;

mod approved;
mod attributes;
mod call;
pub mod catalog;
mod connection;
mod context;
mod contribution;
mod diff;
mod error;
pub mod events;
mod handle;
mod hook;
mod locked;
mod mcp_request;
pub mod model;
mod output;
mod paths;
mod program;
mod reading;
mod schema;
mod session;
pub mod settings;
mod tools;
mod typed_args;
mod ui;
mod writing;

// The compiler's messages name an item by the first hidden module that has it. This is no more public than `__private`.
#[doc(hidden)]
pub mod signature {
    pub use crate::__private::{
        Absent, Arg, AsContents, AsMessages, Borrowed, CallJudge, CommandParameter, Completer, ContextParameter,
        CoversResult, Create, Decoded, DiffResult, Fallible, FilterResult, HasMembers, HookParameter, Instance, Judge,
        Known, LentArgument, MemberResult, OfTheCall, Plain, PromptText, ResourceResult, ResourceValue, SameArgument,
        SchemaValue, SharedByThreads, SharedField, Slice, Steps, Supplied, TemplateResult, TemplateValue, Text,
        ToolEvent, ToolParameter, ToolResult, ToolValue, TransformParameter, TwiceFallible, Unnamed, WrittenByModel,
        drop_values_that_are_not_send_before_await, is_shared_by_threads, only_reading,
    };
}

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use approved::Approved;
pub use attributes::*;
pub use call::{Call, Progress};
pub use catalog::Editor;
pub use connection::{Connection, Reachable};
pub use context::{Context, Extension, Live};
pub use contribution::{Contribution, FileTool, Namespace};
pub use diff::Diff;
pub use error::{Error, Result};
pub use handle::{Delivery, Handle, Registration, Unanswered};
pub use hook::Hook;
pub use identity::Identity;
pub use locked::LockedFolder;
pub use mcp_request::McpRequest;
pub use output::{Content, Failure, Output};
pub use paths::{ReadPath, WritePath};
pub use program::{Program, ProgramOutput};
pub use session::{Mode, Session, Timing};
pub use settings::Secret;
pub use tools::{Approval, Decision, Engine, Inputs, Label, Need, Port, PortType, Preset, ToolDefinition};
pub use ui::{Question, Ui};

/// A tool's arguments: a JSON object.
pub type Args = serde_json::Map<String, serde_json::Value>;

/// The future that the methods of Helve's traits return: `Box::pin(async move { … })`.
pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// What most extensions need: `use helve::prelude::*;`.
pub mod prelude {
    pub use crate::attributes::{
        command, connect, contribute, create, extension, hook, prompt, resource, start, stop, template, tool, transform,
    };
    pub use crate::events::{AfterTool, BeforeModel, BeforeRun, BeforeTool, Input};
    pub use crate::{
        Args, Call, Connection, Context, Contribution, Decision, Editor, Error, Handle, Output, ReadPath, Result,
        Secret, Session, ToolDefinition, WritePath,
    };

    // A procedural macro has no `$crate`, so generated code says `helve::…`. This makes that name
    // resolve when the dependency has been renamed.
    #[doc(hidden)]
    pub use crate as helve;
}
