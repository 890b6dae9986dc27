use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Notes {
    #[create]
    fn new() -> Self {
        Self
    }

    #[create]
    fn open() -> Self {
        Self
    }
}

fn main() {}
