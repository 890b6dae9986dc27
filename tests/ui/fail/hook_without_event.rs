use helve::prelude::*;

#[hook]
fn guard() {}

fn main() {}
