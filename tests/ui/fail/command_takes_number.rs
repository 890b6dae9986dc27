#![allow(unused_variables)]
use helve::prelude::*;

#[command]
fn forget(id: u32) {}

fn main() {}
