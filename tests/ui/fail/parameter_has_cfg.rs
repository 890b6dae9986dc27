#![allow(unused_variables)]
use helve::prelude::*;

/// Finds notes.
#[tool]
fn search(#[cfg(unix)] mode: u32) {}

fn main() {}
