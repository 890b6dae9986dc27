//! Prints the schema of `search`.

fn main() {
    print!("{}", with_rmcp::Tools::workloads().get("search").unwrap().schema_as_json_value());
}
