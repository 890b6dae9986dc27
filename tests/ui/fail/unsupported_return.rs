use helve::prelude::*;

struct Found;

/// Finds notes.
#[tool]
fn search() -> Found {
    Found
}

fn main() {}
