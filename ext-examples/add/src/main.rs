//! An MCP server with one tool: `cargo run -p add -- call add --a 2 --b 3`.

use helve::prelude::*;

/// Adds two integers.
#[tool(read_only)]
fn add(a: i64, b: i64) -> i64 {
    a + b
}

fn main() -> std::process::ExitCode {
    helve_mcp::main()
}
