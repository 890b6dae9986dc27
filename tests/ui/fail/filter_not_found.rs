use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool(approval(filter = smal))]
    fn search(&self) {}

    fn small(&self, _: &Args) -> Decision {
        Decision::Run
    }
}

fn main() {}
