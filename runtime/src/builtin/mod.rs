//! The tools that come with the runtime. They are ordinary extensions.

mod deferred;
mod files;
mod flows;
mod session;

#[cfg(any(feature = "cli", feature = "console"))]
pub(crate) use files::text::{decoded_text, image_type};
