//! Fixtures for the end-to-end tests.

/// Compiles the examples in the pages on extensions and catalogs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/extensions.md")]
#[doc = include_str!("../../docs/catalogs.md")]
mod extension_pages {}
