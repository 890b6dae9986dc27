use helve::prelude::*;

/// Does nothing.
#[tool(hints(idempotant, open_world = "no"))]
fn rest() {}

/// Does nothing.
#[tool(read_only, hints(destructive))]
fn look() {}

fn main() {}
