// rmcp at its best: a cached router, boxed futures, one thread, and non-blocking pipes.

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Add {
    a: i64,
    b: i64,
}

struct Tools(ToolRouter<Tools>);

#[tool_router]
impl Tools {
    /// Adds two integers.
    #[tool]
    async fn add(&self, Parameters(Add { a, b }): Parameters<Add>) -> String {
        (a + b).to_string()
    }
}

#[tool_handler(router = self.0)]
impl ServerHandler for Tools {}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Tools(Tools::tool_router()).into_dyn().serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?;
    Ok(())
}
