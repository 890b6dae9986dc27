//! {{ summary }}

use helve::prelude::*;

// Rust links only the crates that code names, so each extension needs a line `use its_crate as _;`.
{{ extension_links }}
/// Adds two integers.
#[tool(read_only)]
fn add(a: i64, b: i64) -> Result<i64, &'static str> {
    a.checked_add(b).ok_or("the sum is too large")
}

fn main() -> std::process::ExitCode {
    helve_runtime::main()
}
