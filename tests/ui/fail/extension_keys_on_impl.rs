use helve::prelude::*;

#[extension]
struct Notes;

#[extension(name = "notes")]
impl Notes {
    /// Finds notes.
    #[tool]
    fn search(&self) {}
}

fn main() {}
