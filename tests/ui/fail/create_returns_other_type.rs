use helve::prelude::*;

#[extension]
struct Notes(u32);

#[extension]
impl Notes {
    #[create]
    fn new() -> Option<Self> {
        None
    }
}

fn main() {}
