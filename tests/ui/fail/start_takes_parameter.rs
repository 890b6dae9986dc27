#![allow(unused_variables)]
use helve::prelude::*;

#[start]
fn start(cx: Context) {}

fn main() {}
