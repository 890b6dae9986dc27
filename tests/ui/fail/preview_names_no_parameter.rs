use helve::prelude::*;

/// Finds notes.
#[tool(approval(preview = "Delete {id}"))]
fn search() {}

fn main() {}
