//! Type-checks the published crates for Windows and macOS. Nothing is linked or run.

use anyhow::Result;

use super::Report;
use crate::{peers, process, workspace};

const RUST: &str = "1.96.0";
const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
const PACKAGES: [&str; 4] = ["helve", "helve-bridge", "helve-mcp", "helve-runtime"];
/// The others bring in TLS, whose build needs a C compiler for the target.
const FEATURES: &str = "helve-mcp/http,helve-runtime/acp,helve-runtime/cli,helve-runtime/console,helve-runtime/mcp";

pub fn run(report: &mut Report) -> Result<()> {
    let mut pins = vec![format!("rust={RUST}")];
    pins.extend(TARGETS.map(|target| format!("rust-std-{target}={RUST}")));
    let bin = peers::conda("rust", &pins.iter().map(String::as_str).collect::<Vec<_>>())?;
    for target in TARGETS {
        report.check(&format!("{target} has no error or warning"), || {
            let mut cargo = workspace::cargo();
            cargo.env("RUSTC", bin.join("rustc")).env("RUSTFLAGS", "-D warnings");
            cargo.env("CARGO_TARGET_DIR", workspace::root().join("target/other-systems"));
            cargo.args(["check", "--locked", "--quiet", "--target", target]);
            cargo.args(PACKAGES.map(|package| format!("--package={package}")));
            process::run(cargo.args(["--no-default-features", "--features", FEATURES])).map(drop)
        });
    }
    Ok(())
}
