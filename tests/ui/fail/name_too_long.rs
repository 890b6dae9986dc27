use helve::prelude::*;

/// Finds notes.
#[tool(name = "search_every_note_that_was_ever_written_by_anyone_in_any_of_the_folders")]
fn search() {}

fn main() {}
