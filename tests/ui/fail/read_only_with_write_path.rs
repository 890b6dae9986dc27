use helve::prelude::*;

/// Saves a report.
#[tool(read_only)]
fn report(from: ReadPath, to: Option<WritePath>) {
    let _ = (from, to);
}

fn main() {}
