#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search<T: ToString>(query: T) {}

fn main() {}
