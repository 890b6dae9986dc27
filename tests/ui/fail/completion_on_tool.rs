use helve::prelude::*;

/// Greets.
#[tool]
fn greet(#[arg(complete = names)] name: &str) -> String {
    name.to_owned()
}

fn main() {}
