use helve::prelude::*;

/// Finds notes.
#[tool(scopes = [r#""notes""#, r"notes\read", "größe"])]
fn search() {}

fn main() {}
