// A copy of src/main.rs, which the benchmark edits.
include!("../../target/generated/server-turbomcp.rs");
