#![allow(unused_variables)]
use helve::prelude::*;

#[hook(tool = "notes_*")]
fn guard(event: &mut BeforeRun) {}

fn main() {}
