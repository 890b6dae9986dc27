include!("../../../target/generated/helve-100.rs");

fn main() -> std::process::ExitCode {
    programs::agent_main()
}
