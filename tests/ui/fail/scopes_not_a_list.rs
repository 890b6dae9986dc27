use helve::prelude::*;

/// Finds notes.
#[tool(scopes = "notes:read")]
fn search() {}

fn main() {}
