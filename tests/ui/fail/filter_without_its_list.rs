use helve::prelude::*;

fn is_large(cents: u64) -> bool {
    cents >= 500
}

/// Pays.
#[tool(approval(filter = is_large))]
fn pay(_cents: u64) {}

fn main() {}
