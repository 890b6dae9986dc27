use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool]
    fn search(&self, query: &str) -> usize {
        let _words = query.;
        0
    }
}

fn caller() -> usize {
    Notes.search("still there")
}

fn main() {}
