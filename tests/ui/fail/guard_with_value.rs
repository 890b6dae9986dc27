use helve::prelude::*;

#[hook(guard = true)]
fn check(_: &mut AfterTool) {}

fn main() {}
