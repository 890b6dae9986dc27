use helve::prelude::*;

#[prompt]
fn prompt() -> u32 {
    7
}

fn main() {}
