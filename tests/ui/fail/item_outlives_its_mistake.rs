#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool(read_onyl)]
fn search(
    /// Words to look for.
    #[arg(min_len = 1)] query: &str,
) {}

fn caller() {
    search("still there");
}

fn main() {}
