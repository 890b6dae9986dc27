use helve::prelude::*;

/// Finds notes.
#[tool]
struct Search;

fn main() {}
