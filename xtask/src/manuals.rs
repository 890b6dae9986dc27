//! `cargo xtask manuals`: has each example's own test rewrite the tables in its manual.

use anyhow::{Context, Result, ensure};

use crate::metadata::{Metadata, Package};
use crate::workspace;

pub fn run() -> Result<()> {
    let metadata = Metadata::of(workspace::root())?;
    let folder = workspace::root().join("ext-examples");
    let examples = metadata.packages.iter().filter(|package| package.folder().starts_with(&folder));

    let mut cargo = workspace::cargo();
    cargo.env("HELVE_UPDATE_MANUAL", "1").args(["test", "--quiet", "--workspace", "--no-fail-fast"]);
    for name in examples.flat_map(Package::test_targets) {
        cargo.args(["--test", name]);
    }
    cargo.args(["manual", "--", "--nocapture"]);
    ensure!(cargo.status().context("cannot start cargo")?.success(), "a manual needs mending by hand; see above");
    Ok(())
}
