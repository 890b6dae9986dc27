use helve::prelude::*;

struct Note;

#[resource(uri = "notes://first")]
fn note() -> Option<Note> {
    Some(Note)
}

fn main() {}
