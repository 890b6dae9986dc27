use helve::prelude::*;

#[extension]
struct Notes(std::rc::Weak<Notes>);

#[extension]
impl Notes {
    #[create]
    fn new() -> Self {
        Self(std::rc::Weak::new())
    }
}

fn main() {}
