use helve::prelude::*;

fn small(cents: u64) -> bool {
    cents < 500
}

/// Finds notes.
#[tool(approval(filter = small))]
fn search() {}

fn main() {}
