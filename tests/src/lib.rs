//! Fixtures for the end-to-end tests.

/// Compiles the examples in the pages on extensions and catalogs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/extensions.md")]
#[doc = include_str!("../../docs/catalogs.md")]
mod extension_pages {}

/// Compiles the examples in the pages on the macros.
#[cfg(doctest)]
#[doc = include_str!("../../docs/tools.md")]
#[doc = include_str!("../../docs/attributes.md")]
mod macro_pages {}
