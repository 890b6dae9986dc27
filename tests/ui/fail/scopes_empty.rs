use helve::prelude::*;

/// Finds notes.
#[tool(scopes = [])]
fn search() {}

fn main() {}
