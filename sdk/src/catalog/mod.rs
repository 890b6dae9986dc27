//! The lists that an agent is built from, and the items in them.
//!
//! Each list is a [`Catalog`]: registrations, then [transforms](crate::transform), replayed into a
//! snapshot that records where each item came from.

mod command;
mod completion;
mod credential;
mod editor;
mod guidance;
mod plugin;
mod providers;
mod reader;
mod resource;
mod server;
mod snapshot;
mod template;

pub use command::Command;
pub use completion::Completing;
pub(crate) use completion::Completions;
pub use credential::{Credential, Token, TokenSource};
pub use editor::Editor;
pub use guidance::{Instruction, Profile, Skill, SubAgent};
pub use plugin::{Plugin, PluginReport};
pub use providers::{Account, Model, Prices, ProviderDefinition, Wire};
pub use resource::Resource;
pub use server::{McpServer, OAuthClient, ServerStatus};
pub use snapshot::{Catalog, Entry, Origin};
pub use template::Template;

use crate::{Result, ToolDefinition};

/// A type that has a catalog.
#[diagnostic::on_unimplemented(
    message = "there is no catalog of `{Self}`",
    note = "use `ToolDefinition` or one of the item types in `helve::catalog`"
)]
pub trait Item: Clone + Send + Sync + 'static + crate::__private::Sealed {
    /// The catalog's name, as the `catalog` subcommand takes it.
    const KIND: &'static str;

    /// What tells this item from the others in its catalog.
    fn id(&self) -> &str;

    #[doc(hidden)]
    fn check(&self) -> Result<()>;
}

macro_rules! items {
    ($($type:ty = $kind:literal by $id:ident $(, $fault:ident)?;)*) => {$(
        impl crate::__private::Sealed for $type {}

        impl Item for $type {
            const KIND: &'static str = $kind;

            #[inline]
            fn id(&self) -> &str {
                self.$id()
            }

            #[inline]
            fn check(&self) -> Result<()> {
                if self.$id().trim().is_empty() {
                    return Err(concat!("an item of the ", $kind, " catalog has a blank id").into());
                }
                $(self.$fault()?;)?
                Ok(())
            }
        }
    )*};
}

items! {
    ToolDefinition = "tools" by name, check_name;
    Resource = "resources" by uri, check_address;
    Template = "templates" by name, check_name;
    Command = "commands" by name;
    Instruction = "instructions" by key;
    Skill = "skills" by name;
    Profile = "profiles" by name;
    SubAgent = "sub-agents" by name;
    ProviderDefinition = "providers" by key;
    Account = "accounts" by qualified_name, check_name;
    Model = "models" by qualified_name;
    McpServer = "mcp-servers" by name;
}
