use helve::prelude::*;

#[derive(serde::Serialize)]
struct Lost;

/// Finds notes.
#[tool]
fn search() -> Result<String, Lost> {
    Err(Lost)
}

fn main() {}
