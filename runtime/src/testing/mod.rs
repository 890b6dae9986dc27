//! Tests an extension through the real pipeline. It needs none of this crate's features, but for its MCP client,
//! which needs `mcp`.
//!
//! ```
//! use helve::prelude::*;
//! use helve_runtime::testing::{Script, TestAgent, json};
//!
//! /// Does sums.
//! #[extension]
//! struct Sums;
//!
//! #[extension]
//! impl Sums {
//!     /// Adds two integers.
//!     #[tool(read_only)]
//!     fn add(&self, a: i64, b: i64) -> i64 {
//!         a + b
//!     }
//! }
//!
//! # #[tokio::main] async fn main() {
//! let model = Script::new().call("add", json!({"a": 2, "b": 3})).say("It is 5.");
//! let agent = TestAgent::builder().extension::<Sums>().model(model).start().await;
//!
//! assert_eq!(agent.call("add", json!({"a": 1, "b": "1"})).await.to_text(), "2");
//! assert_eq!(agent.run("What is 2 + 3?").await.results(), ["5"]);
//! # }
//! ```

mod agent;
mod manual;
#[cfg(feature = "mcp")]
mod mcp_client;
mod script;
mod store;

pub use agent::{Run, TestAgent, TestAgentBuilder};
pub use manual::assert_manual;
#[cfg(feature = "mcp")]
pub use mcp_client::{McpClient, McpClientBuilder};
pub use script::Script;
pub use serde_json::json;
pub use store::assert_store;
