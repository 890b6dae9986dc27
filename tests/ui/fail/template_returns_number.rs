use helve::prelude::*;

#[template]
fn count() -> u32 {
    1
}

fn main() {}
