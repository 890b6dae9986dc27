use helve::prelude::*;

/// Finds notes.
#[tool]
unsafe fn search() {}

fn main() {}
