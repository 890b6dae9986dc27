#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(#[arg(min = 100, max = 1)] limit: u32) {}

fn main() {}
