//! The tools that come with the runtime. They are ordinary extensions.

mod flows;
mod files;
mod session;
