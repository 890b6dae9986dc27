//! The linters of the scripts in `xtask/peers/linted`, of the console's own, and of the extensions in Python.

use std::process::Command;

use anyhow::Result;

use super::report::Report;
use crate::{peers, process, workspace};

const PYTHON_LINTERS: &[&str] = &["mypy==2.5.0", "ruff==0.17.8"];

pub fn run(report: &mut Report) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let in_folder = |mut command: Command, words: &[&str]| {
        process::run(command.current_dir(peers::script("linted")).args(words)).map(drop)
    };
    let extensions = ["ext-examples/words", "tests/plugins/puppet.py"].map(|path| workspace::root().join(path));
    let in_python = |mut command: Command, words: &[&str]| {
        command.args(words).args(&extensions);
        in_folder(command, &["."])
    };
    let linters = || peers::venv("python-linters", PYTHON_LINTERS);
    report.check("ruff", || {
        in_python(linters()?, &["-m", "ruff", "check", "--no-cache", "--line-length=120"])?;
        in_python(linters()?, &["-m", "ruff", "format", "--check", "--no-cache", "--line-length=120"])
    });
    report.check("mypy", || {
        let mut mypy = linters()?;
        mypy.args(["-m", "mypy", "--python-executable"]).arg(peers::python()?.get_program());
        mypy.arg("--cache-dir").arg(scratch.path());
        in_python(mypy, &["--strict"])
    });
    report.check("eslint", || {
        let mut eslint = peers::node()?;
        eslint.arg(peers::node_modules("eslint/bin/eslint.js")?);
        in_folder(eslint, &["--max-warnings=0", "."])
    });
    report.check("eslint on the console", || {
        let mut eslint = peers::node()?;
        eslint
            .arg(peers::node_modules("eslint/bin/eslint.js")?)
            .current_dir(workspace::root().join("runtime/src/console/assets"));
        eslint.arg("--config").arg(peers::script("linted/eslint.browser.mjs"));
        process::run(eslint.args(["--max-warnings=0", "."])).map(drop)
    });
    Ok(())
}
