use helve::prelude::*;

#[hook(gaurd)]
fn check(_: &mut AfterTool) {}

fn main() {}
