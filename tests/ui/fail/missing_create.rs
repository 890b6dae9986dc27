use helve::prelude::*;

#[extension]
struct Notes {
    capacity: u32,
}

fn main() {}
