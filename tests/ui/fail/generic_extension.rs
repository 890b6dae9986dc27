use helve::prelude::*;

#[extension]
struct Notes<Store>(Store);

fn main() {}
