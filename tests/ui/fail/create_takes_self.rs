use helve::prelude::*;

#[extension]
struct Notes(u32);

#[extension]
impl Notes {
    #[create]
    fn new(&self) -> Self {
        Self(1)
    }
}

fn main() {}
