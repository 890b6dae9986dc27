//! Rewrites a JSON Schema for the target that is to read it.
//!
//! ```
//! use helve::model::Dialect;
//! use serde_json::json;
//!
//! let schema = json!({"type": "object", "properties": {"code": {"type": "string", "maxLength": 8}}});
//! let lowered = helve_runtime::schema::lower(&schema, Dialect::Gemini);
//! assert_eq!(lowered.schema()["properties"]["code"]["description"], "(at most 8 characters)");
//! ```

pub use helve_core::schema::{Lowered, lower};
