//! An agent that links Helve's example extensions.

// Rust links only the crates that code names.
use helve_ext_catalog_tour as _;
use helve_ext_feeds as _;
use helve_ext_notes as _;
use helve_ext_plan as _;
use helve_ext_project_research as _;
use helve_ext_shell as _;
use helve_ext_sqlite as _;
use helve_ext_test_runner as _;
use helve_ext_toolbox as _;
use helve_ext_web as _;
// `cargo xtask new` adds extensions above this line.

fn main() -> std::process::ExitCode {
    helve_runtime::main_with(helve_runtime::Host::builder().version(env!("CARGO_PKG_VERSION")))
}
