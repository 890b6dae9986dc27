use helve::prelude::*;

/// Finds notes.
#[tool(scopes = ["notes:read notes:write", "admin "])]
fn search() {}

fn main() {}
