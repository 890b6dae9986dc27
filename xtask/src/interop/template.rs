//! Packages generated outside the checkout build and pass their tests, and an extension keeps its manual true.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Report;
use crate::workspace::{self, root};
use crate::{new, peers, process};

const PROSE: &str = "\nThe author wrote this | and it must stay.\n";

pub fn run(report: &mut Report) -> Result<()> {
    let parent = tempfile::tempdir()?;
    let package = generate("extension", "my-ext", parent.path())?;
    report.check("a generated extension passes its tests with no warning", || passes_quietly(&package, 4));
    report.check("its package holds its manuals", || packs_manuals(&package));
    report.check("its CI is valid, and runs on three systems", || has_valid_ci(&package));
    report.check("a new parameter fails its test, and the printed command mends the manual", || mends(&package));

    let server = generate("mcp-server", "my-server", parent.path())?;
    report.check("a generated server passes its tests with no warning", || passes_quietly(&server, 2));
    Ok(())
}

pub(super) fn generate(template: &str, name: &str, parent: &Path) -> Result<PathBuf> {
    let source = format!("helve_source={}", root().display());
    process::run(new::scaffold(template, name, parent)?.args([&source, r#"description=Says "hi" {twice}."#]))?;
    let package = parent.join(name);
    // Our versions of its dependencies are downloaded already, and many are built.
    fs::copy(root().join("Cargo.lock"), package.join("Cargo.lock"))?;
    Ok(package)
}

fn cargo(package: &Path) -> Command {
    let mut cargo = workspace::cargo();
    cargo.current_dir(package).env("CARGO_TARGET_DIR", root().join("target")).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

fn passes_quietly(package: &Path, tests: usize) -> Result<()> {
    process::run(cargo(package).args(["fmt", "--check"]))?;
    let test = process::finish(cargo(package).arg("test"), "")?;
    let output = format!("{}{}", test.stderr, test.stdout);
    ensure!(
        test.status.success() && output.contains(&format!("{tests} passed")),
        "its tests did not all pass:\n{output}"
    );
    ensure!(!output.contains("warning"), "it has a warning:\n{output}");
    Ok(())
}

fn packs_manuals(package: &Path) -> Result<()> {
    let files = process::run(cargo(package).args(["package", "--list", "--allow-dirty"]))?;
    ensure!(files.contains("manual/README.md") && files.contains("manual/SKILL.md"), "it holds only:\n{files}");
    Ok(())
}

fn has_valid_ci(package: &Path) -> Result<()> {
    let workflow = package.join(".github/workflows/ci.yml");
    process::run(Command::new(peers::conda("actionlint", &["actionlint=1.7.12"])?.join("actionlint")).arg(&workflow))?;
    let text = fs::read_to_string(workflow)?;
    let wanted = ["ubuntu-latest", "macos-latest", "windows-latest", "runs-on: ${{ matrix.os }}"];
    ensure!(wanted.iter().all(|part| text.contains(part)), "it is:\n{text}");
    Ok(())
}

fn mends(package: &Path) -> Result<()> {
    let (code, manual) = (package.join("src/lib.rs"), package.join("manual/README.md"));
    let before = fs::read_to_string(&manual)? + PROSE;
    fs::write(&manual, &before)?;
    fs::write(&code, fs::read_to_string(&code)?.replace("name: &str,", "name: &str, _title: Option<String>,"))?;

    let stale = process::finish(cargo(package).args(["test", "manual"]), "")?;
    ensure!(!stale.status.success(), "the stale manual passed");
    let command = stale.stdout.lines().find_map(|line| line.split_once("HELVE_UPDATE_MANUAL=1 cargo "));
    let (_, arguments) = command.with_context(|| format!("no command in:\n{}{}", stale.stdout, stale.stderr))?;
    process::run(cargo(package).env("HELVE_UPDATE_MANUAL", "1").args(arguments.split(' ')))?;
    process::run(cargo(package).args(["test", "manual"]))?;

    let after = fs::read_to_string(&manual)?;
    let changed: Vec<&str> = after.lines().zip(before.lines()).filter(|(a, b)| a != b).map(|(line, _)| line).collect();
    let only_the_row = matches!(changed[..], [row] if row.contains("title` (text, optional)"));
    ensure!(only_the_row && after.ends_with(PROSE), "more or less than the tool's row changed:\n{after}");
    Ok(())
}
