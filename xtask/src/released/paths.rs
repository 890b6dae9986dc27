//! Compiles a program that names every released path: with no feature, and with each released feature alone.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::mirror::Mirror;
use crate::workspace;

const SOURCE: &str = "xtask/released/paths/lib.rs";
const PACKAGE: &str = "released-paths";
const FEATURES: [&str; 5] = ["cli", "providers", "mcp", "http", "console"];

pub fn check(mirror: &Mirror) -> Result<()> {
    let mut tables = json!({
        "dependencies": {
            "helve": { "workspace": true },
            "helve-runtime": { "path": "../../runtime", "default-features": false },
            "serde": { "workspace": true },
            "serde_json": { "workspace": true },
        },
    });
    for feature in FEATURES {
        tables["features"][feature] = json!([format!("helve-runtime/{feature}")]);
    }
    mirror.add_package(PACKAGE, tables, &workspace::root().join(SOURCE))?;

    let mut failed = Vec::new();
    for feature in [None].into_iter().chain(FEATURES.map(Some)) {
        let shown = feature.map_or("no feature".to_owned(), |feature| format!("only `{feature}`"));
        eprintln!("Checking the released paths with {shown}");
        if !compiles_without_warnings(mirror, feature)? {
            failed.push(shown);
        }
    }
    ensure!(failed.is_empty(), "{SOURCE} meets errors or warnings with {}; see above", failed.join(", and with "));
    Ok(())
}

/// Reads the warnings, as `-D warnings` would compile every dependency again. Cargo shows none from a registry's crates.
fn compiles_without_warnings(mirror: &Mirror, feature: Option<&str>) -> Result<bool> {
    let mut cargo = mirror.cargo("check");
    cargo.args(["--package", PACKAGE, "--message-format=json", "--features", feature.unwrap_or_default()]);
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot start cargo")?;

    let mut is_clean = output.status.success();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let message: Value = serde_json::from_str(line).context("cannot read what cargo printed")?;
        if let Some(rendered) = message["message"]["rendered"].as_str() {
            eprint!("{rendered}");
            is_clean = false;
        }
    }
    Ok(is_clean)
}
