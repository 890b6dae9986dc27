use helve::prelude::*;

/// Finds notes.
#[tool]
fn größe() {}

fn main() {}
