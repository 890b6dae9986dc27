use helve::prelude::*;

#[extension]
fn notes() {}

fn main() {}
