#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(#[arg(flatten, max_len = 3)] rest: Args) {}

fn main() {}
