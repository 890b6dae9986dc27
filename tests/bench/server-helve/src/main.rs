use helve::prelude::*;

/// Adds two integers.
#[tool]
async fn add(a: i64, b: i64) -> String {
    (a + b).to_string()
}

fn main() -> std::process::ExitCode {
    helve_mcp::main()
}
