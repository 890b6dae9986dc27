#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(#[arg(maxlen = 10)] query: &str) {}

fn main() {}
