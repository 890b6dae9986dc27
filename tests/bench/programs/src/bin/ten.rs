include!("../../../target/generated/helve-10.rs");

fn main() -> std::process::ExitCode {
    programs::agent_main()
}
