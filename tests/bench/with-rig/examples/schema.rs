//! Prints the schema of `search`.

fn main() {
    print!("{}", rig_core::tool::tool_definition(&with_rig::workloads::Search).parameters);
}
