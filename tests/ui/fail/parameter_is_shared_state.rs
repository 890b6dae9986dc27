#![allow(unused_variables)]
use helve::prelude::*;

struct Pool;

/// Finds notes.
#[tool]
async fn search(pool: std::sync::Arc<Pool>) {}

fn main() {}
