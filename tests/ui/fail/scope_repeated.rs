use helve::prelude::*;

/// Finds notes.
#[tool(scopes = ["notes:read", "notes:read"])]
fn search() {}

fn main() {}
