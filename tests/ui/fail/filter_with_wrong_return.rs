use helve::prelude::*;

fn small(args: &Args) -> usize {
    args.len()
}

/// Finds notes.
#[tool(approval(filter = small))]
fn search() {}

fn main() {}
