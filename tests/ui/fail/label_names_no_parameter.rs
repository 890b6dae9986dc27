#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool(label = "Searching for {qeury}")]
fn search(query: &str) {}

fn main() {}
