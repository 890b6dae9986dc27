//! rmcp at its best: a cached router, one thread, and non-blocking pipes.

use rmcp::ServiceExt;
use with_rmcp::hundred::Library;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    Library(Library::tool_router()).into_dyn().serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?;
    Ok(())
}
