#[cfg(feature = "hundred")]
pub mod hundred {
    include!("../../target/generated/rmcp-100.rs");
}
#[cfg(feature = "workloads")]
pub mod workloads;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Add {
    /// The first number.
    a: i64,
    /// The second number.
    b: i64,
}

pub struct Tools;

#[tool_router(vis = "pub")]
impl Tools {
    /// Adds two integers.
    #[tool]
    async fn add(&self, Parameters(Add { a, b }): Parameters<Add>) -> String {
        (a + b).to_string()
    }
}
