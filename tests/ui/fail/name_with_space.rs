use helve::prelude::*;

/// Finds notes.
#[tool(name = "search notes")]
fn search() {}

fn main() {}
