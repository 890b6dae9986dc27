//! {{ summary }}

use helve::prelude::*;

/// Adds two integers.
#[tool(read_only)]
fn add(a: i64, b: i64) -> Result<i64, &'static str> {
    a.checked_add(b).ok_or("the sum is too large")
}

fn main() -> std::process::ExitCode {
    helve_mcp::main()
}
