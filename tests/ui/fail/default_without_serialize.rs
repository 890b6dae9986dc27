#![allow(unused_variables)]
use helve::prelude::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
enum Depth {
    Deep,
}

/// Finds notes.
#[tool]
fn search(#[arg(default = Depth::Deep)] depth: Depth) {}

fn main() {}
