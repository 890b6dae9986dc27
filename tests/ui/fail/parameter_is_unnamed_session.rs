#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(_: &Session) {}

fn main() {}
