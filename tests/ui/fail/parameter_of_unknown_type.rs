use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(filter: Filtre) {}

fn main() {}
