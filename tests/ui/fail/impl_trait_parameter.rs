#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(query: impl ToString) {}

fn main() {}
