include!("../../../target/generated/helve-1000.rs");

fn main() -> std::process::ExitCode {
    programs::agent_main()
}
