#![allow(unused_variables)]
use helve::prelude::*;

#[transform]
async fn tune(tools: &mut Editor<ToolDefinition>) {}

fn main() {}
