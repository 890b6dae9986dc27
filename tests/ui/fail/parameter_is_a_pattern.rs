#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search((from, to): (u32, u32)) {}

fn main() {}
