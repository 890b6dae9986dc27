#![allow(unused_variables)]
use helve::prelude::*;

#[transform]
fn tune(tools: &mut Vec<ToolDefinition>) {}

fn main() {}
