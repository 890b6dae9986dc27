use helve::prelude::*;

/// Has notes.
#[extension]
struct Notes;

#[extension]
impl Notes {
    #[resource(uri = "notes://all")]
    fn all(&self) -> String {
        String::new()
    }

    #[resource(uri = "notes://all")]
    fn every(&self) -> String {
        String::new()
    }
}

fn main() {}
