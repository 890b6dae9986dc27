//! `cargo xtask manuals`: has each example's own test rewrite the tables in its manual.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{process, workspace};

pub fn run() -> Result<()> {
    let metadata = process::run(workspace::cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let examples = workspace::root().join("ext-examples");
    let tests = items(&metadata["packages"])
        .filter(|package| package["manifest_path"].as_str().is_some_and(|path| Path::new(path).starts_with(&examples)))
        .flat_map(|package| items(&package["targets"]))
        .filter(|target| target["kind"][0] == "test")
        .filter_map(|target| target["name"].as_str());

    let mut cargo = workspace::cargo();
    cargo.env("HELVE_UPDATE_MANUAL", "1").args(["test", "--quiet", "--workspace", "--no-fail-fast"]);
    cargo.args(tests.flat_map(|name| ["--test", name])).args(["manual", "--", "--nocapture"]);
    ensure!(cargo.status().context("cannot start cargo")?.success(), "a manual needs mending by hand; see above");
    Ok(())
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
