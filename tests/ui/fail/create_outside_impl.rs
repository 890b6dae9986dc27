use helve::prelude::*;

#[create]
fn new() {}

fn main() {}
