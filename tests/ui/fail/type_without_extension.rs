use helve::prelude::*;

struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool]
    fn search(&self) {}

    #[prompt]
    fn prompt(&self) -> &str {
        "Keep notes."
    }
}

fn main() {}
