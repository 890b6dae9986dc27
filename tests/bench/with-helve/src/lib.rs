#[cfg(feature = "hundred")]
pub mod hundred {
    include!("../../target/generated/helve-100.rs");
}
#[cfg(feature = "workloads")]
pub mod workloads;

use helve::prelude::*;

/// Adds two integers.
#[tool]
async fn add(
    /// The first number.
    a: i64,
    /// The second number.
    b: i64,
) -> i64 {
    a + b
}
