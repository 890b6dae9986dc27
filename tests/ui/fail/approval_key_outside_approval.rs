use helve::prelude::*;

/// Deletes a note.
#[tool(destructive, preview = "Delete a note")]
fn delete() {}

fn main() {}
