#![allow(unused_variables)]
use helve::prelude::*;

#[hook]
fn guard(event: &mut BeforeTool) -> bool {
    true
}

fn main() {}
