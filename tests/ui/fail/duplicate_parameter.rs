#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(query: &str, #[arg(rename = "query")] words: &str) {}

fn main() {}
