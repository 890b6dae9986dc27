//! An agent with the tools of the extension that `SHAPE` names.

use std::process::ExitCode;

use helve_runtime::Host;
use helve_shapes as _;

fn main() -> ExitCode {
    helve_runtime::main_with(Host::builder().extension_named(std::env::var("SHAPE").unwrap_or_default()))
}
