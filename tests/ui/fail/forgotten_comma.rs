use helve::prelude::*;

/// Finds notes.
#[tool(read_only concurrent)]
fn search() {}

/// Finds notes.
#[tool(title = "Find" read_only)]
fn find() {}

fn main() {}
