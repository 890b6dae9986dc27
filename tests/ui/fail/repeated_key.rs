use helve::prelude::*;

/// Finds notes.
#[tool(title = "Search", title = "Find")]
fn search() {}

fn main() {}
