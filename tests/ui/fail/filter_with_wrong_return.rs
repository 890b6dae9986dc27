use helve::prelude::*;

fn small(args: &Args) -> bool {
    args.is_empty()
}

/// Finds notes.
#[tool(approval(filter = small))]
fn search() {}

fn main() {}
