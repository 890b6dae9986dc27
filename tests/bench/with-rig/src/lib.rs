#[cfg(feature = "hundred")]
pub mod hundred {
    include!("../../target/generated/rig-100.rs");
}
#[cfg(feature = "workloads")]
pub mod workloads;

use rig_core::rig_tool;
use rig_core::tool::{ErasedTool, ToolExecutionError};

/// Adds two integers.
#[rig_tool(params(a = "The first number.", b = "The second number."))]
pub async fn add(a: i64, b: i64) -> Result<i64, ToolExecutionError> {
    Ok(a + b)
}

/// rig generates a tool's dispatch code only once it is boxed.
pub fn boxed() -> Box<dyn ErasedTool> {
    Box::new(Add)
}
