#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(#[arg(default = 0, min = 1)] limit: u32) {}

fn main() {}
