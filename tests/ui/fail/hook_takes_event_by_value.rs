#![allow(unused_variables)]
use helve::prelude::*;

#[hook]
fn guard(event: BeforeTool) {}

fn main() {}
