use helve::prelude::*;

struct Found;

/// Finds notes.
#[tool]
async fn search() -> Result<Found> {
    Ok(Found)
}

fn main() {}
