use helve::prelude::*;

/// Finds notes.
#[tool(read_only = true, timeout = 30, title = 7, folded = ["one"], approval(approver = "admin"))]
fn search() {}

fn main() {}
