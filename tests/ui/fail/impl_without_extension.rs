use helve::prelude::*;

#[extension]
struct Notes;

impl Notes {
    /// Finds notes.
    #[tool]
    fn search(&self) {}
}

fn main() {}
