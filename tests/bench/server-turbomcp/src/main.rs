use turbomcp::prelude::*;

#[derive(Clone)]
struct Tools;

#[server(name = "add", version = "1.0.0")]
impl Tools {
    #[tool(description = "Adds two integers.")]
    async fn add(&self, a: i64, b: i64) -> McpResult<String> {
        Ok((a + b).to_string())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), turbomcp::ProtocolError> {
    Tools.run_stdio().await
}
