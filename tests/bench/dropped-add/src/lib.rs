use helve::prelude::*;

/// Adds two integers.
#[tool(read_only)]
async fn add(a: i64, b: i64) -> String {
    (a + b).to_string()
}
