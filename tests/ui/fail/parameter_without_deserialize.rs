#![allow(unused_variables)]
use helve::prelude::*;

#[derive(schemars::JsonSchema)]
struct Filter {
    tag: String,
}

/// Finds notes.
#[tool]
async fn search(filters: Option<Vec<Filter>>) {}

fn main() {}
