use helve::prelude::*;

/// Finds notes.
#[tool(exclusive = true)]
fn search() {}

fn main() {}
