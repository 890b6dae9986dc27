use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool]
    fn search(&self) {}

    /// Finds notes.
    #[tool(name = "search")]
    fn find(&self) {}
}

fn main() {}
