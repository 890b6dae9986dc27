use helve::prelude::*;

#[template]
fn greet(#[arg(complete = names)] name: &str) -> String {
    name.to_owned()
}

fn names(_: u32) -> Vec<String> {
    Vec::new()
}

fn main() {}
