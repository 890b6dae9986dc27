use helve::prelude::*;

/// Finds notes.
#[tool(cached)]
fn search() {}

fn main() {}
