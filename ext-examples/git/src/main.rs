//! Serves the extension over MCP, with nothing of an agent.

use helve_ext_git::Git;

fn main() -> std::process::ExitCode {
    helve_mcp::main_with(helve_mcp::Server::builder("git", env!("CARGO_PKG_VERSION")).title("Git").extension::<Git>())
}
