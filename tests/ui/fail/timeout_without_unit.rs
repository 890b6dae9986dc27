use helve::prelude::*;

/// Finds notes.
#[tool(timeout = "30")]
fn search() {}

fn main() {}
