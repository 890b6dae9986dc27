use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool]
    fn search(self) {}
}

fn main() {}
