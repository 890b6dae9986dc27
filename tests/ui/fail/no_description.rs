use helve::prelude::*;

#[tool]
fn search() {}

fn main() {}
