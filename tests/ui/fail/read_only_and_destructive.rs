use helve::prelude::*;

/// Finds notes.
#[tool(read_only, destructive)]
fn search() {}

fn main() {}
