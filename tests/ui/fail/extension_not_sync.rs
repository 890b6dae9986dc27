use helve::prelude::*;

#[extension]
struct Notes(std::cell::RefCell<u32>);

#[extension]
impl Notes {
    #[create]
    fn new() -> Self {
        Self(0.into())
    }

    /// Finds notes.
    #[tool]
    async fn search(&self) {}
}

fn main() {}
