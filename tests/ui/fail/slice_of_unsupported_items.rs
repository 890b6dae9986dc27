#![allow(unused_variables)]
use helve::prelude::*;

struct Filter;

/// Finds notes.
#[tool]
fn search(filters: &[Filter]) {}

fn main() {}
