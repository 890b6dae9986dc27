//! The tools that come with the runtime. They are ordinary extensions.

mod files;
mod flows;
mod session;
