use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(_: String) {}

fn main() {}
