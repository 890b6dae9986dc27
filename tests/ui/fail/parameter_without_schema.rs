#![allow(unused_variables)]
use helve::prelude::*;

#[derive(serde::Deserialize)]
struct Filter {
    tag: String,
}

/// Finds notes.
#[tool]
fn search(filter: Filter) {}

fn main() {}
