use helve::prelude::*;

#[resource]
fn note() -> String {
    String::new()
}

fn main() {}
