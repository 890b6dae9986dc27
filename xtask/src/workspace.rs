//! This repository's folders, and Cargo run on it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The root of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Cargo, in the root of the checkout.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root());
    forget_xtask(&mut cargo);
    cargo
}

/// Takes out the variables in which `cargo run` describes xtask. Some build scripts watch them, and would run again.
pub fn forget_xtask(command: &mut Command) {
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
}

/// Builds one of the workspace's binaries, such as `helve` or `fixture`, and gives its path.
pub fn binary(name: &str) -> Result<PathBuf> {
    executable(name, "bin", &["--bin", name])
}

/// Builds one of the workspace's example programs, and gives its path.
pub fn example(name: &str) -> Result<PathBuf> {
    executable(name, "example", &[])
}

fn executable(name: &str, kind: &str, targets: &[&str]) -> Result<PathBuf> {
    // `--workspace --examples` unifies features as `cargo test --workspace` does, so both use one build.
    let output = cargo()
        .args(["build", "--quiet", "--workspace", "--examples"])
        .args(targets)
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start cargo")?;
    ensure!(output.status.success(), "the binary `{name}` does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == name && message["target"]["kind"][0] == kind)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo did not say where it put `{name}`"))
}
