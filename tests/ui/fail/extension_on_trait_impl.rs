use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Drop for Notes {
    fn drop(&mut self) {}
}

fn main() {}
