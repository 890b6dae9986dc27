#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool(read_only)]
fn search(cx: Context, query: &str) {}

fn main() {}
