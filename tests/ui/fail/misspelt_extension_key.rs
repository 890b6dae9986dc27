use helve::prelude::*;

#[extension(provide = ["memory"])]
struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool]
    fn search(&self) {}
}

fn main() {}
