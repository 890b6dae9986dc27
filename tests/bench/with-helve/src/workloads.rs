use helve::prelude::*;

include!("../../search_types.rs");

/// Returns the text that it is given.
#[tool]
async fn echo(
    /// Any text.
    text: String,
) -> String {
    text
}

/// Searches the documents.
#[tool]
async fn search(
    /// Words to look for.
    query: String,
    /// The most results to return.
    limit: Option<u32>,
    /// How hard to look.
    mode: Mode,
    /// Narrows the search.
    filter: Option<Filter>,
) -> String {
    found(query, limit, mode, filter)
}
