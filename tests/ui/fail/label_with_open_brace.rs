#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool(label = "Searching for {query")]
fn search(query: &str) {}

fn main() {}
