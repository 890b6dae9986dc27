//! A local page on which to see, set up and try an agent's extensions. It is built from the catalogs,
//! the schemas and the manuals, so an extension needs no code for it.

mod access;
mod approvals;
mod catalogs;
mod drawing;
mod extensions;
mod filters;
mod form;
mod live;
mod markdown;
mod page;
mod server;
mod sessions;
mod site;
mod tools;
mod workflows;

pub use server::Console;
