#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool(folded = ["found {query}", "ran {n} searches"])]
fn search(query: &str) {}

fn main() {}
