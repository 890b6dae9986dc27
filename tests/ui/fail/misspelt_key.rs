use helve::prelude::*;

/// Finds notes.
#[tool(readonly)]
fn search() {}

fn main() {}
