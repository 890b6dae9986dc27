//! Outside programs, at pinned versions, installed into `target/peers` when first needed.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::run;
use crate::workspace;

const PYTHON_PACKAGES: &[&str] = &[
    "agent-client-protocol==1.1.0",
    "mcp==2.4.1",
    "openai==3.76.1",
    "anthropic==2.25.0",
    "google-genai==3.12.0",
    "opentelemetry-proto==1.46.2",
];
const NPM_PACKAGES: &[&str] = &[
    "@copilotkit/aimock@1.44.0",
    "@eslint/js@10.0.1",
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@modelcontextprotocol/inspector@2.12.0",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "acpx@0.19.1",
    "eslint@10.17.0",
    "oauth2-mock-server@9.3.0",
    "playwright-core@1.64.1",
];
/// The conformance suite crashes on anything older.
const OLDEST_NODE: u32 = 22;

/// A file of ours in `xtask/peers/`, such as a script that drives a peer.
pub fn script(name: &str) -> PathBuf {
    workspace::root().join("xtask/peers").join(name)
}

/// Python, with the MCP and ACP SDKs and the model vendors' SDKs.
pub fn python() -> Result<Command> {
    venv("python", PYTHON_PACKAGES)
}

/// Python in an environment of its own that has these packages.
pub fn venv(name: &str, packages: &[&str]) -> Result<Command> {
    let folder = install(name, packages, |folder| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        run(Command::new(folder.join("bin/pip")).args(["install", "--quiet"]).args(packages))
    })?;
    let mut python = Command::new(folder.join("bin/python"));
    python.env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(python)
}

/// Node, where `require` finds the npm peers and a server that names no host listens on loopback.
pub fn node() -> Result<Command> {
    let mut node = node_program("node")?;
    node.env("NODE_PATH", node_modules("")?).arg("--require").arg(script("loopback.cjs"));
    Ok(node)
}

/// A path among the npm peers, such as `.bin/llmock` or `@modelcontextprotocol/conformance/dist/index.js`.
pub fn node_modules(path: &str) -> Result<PathBuf> {
    let folder = install("npm", NPM_PACKAGES, |folder| {
        fs::create_dir(folder)?;
        let options = ["install", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"];
        run(node_program("npm")?.args(options).arg(folder).args(NPM_PACKAGES))
    })?;
    Ok(folder.join("node_modules").join(path))
}

/// The system's `node` or `npm` where Node is new enough, and otherwise conda-forge's.
fn node_program(name: &str) -> Result<Command> {
    let version = run(Command::new("node").arg("--version")).unwrap_or_default();
    let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
    if major.is_some_and(|major| major >= OLDEST_NODE) {
        return Ok(Command::new(name));
    }
    let bin = conda("node", &["nodejs=24"])?;
    let mut command = Command::new(bin.join(name));
    command.env("PATH", env::join_paths([bin].into_iter().chain(search_path()))?);
    Ok(command)
}

/// The `bin` folder of some conda-forge packages.
pub fn conda(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = install(name, packages, |folder| {
        let options = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
        run(Command::new("micromamba").args(options).arg(folder).args(packages))
    })?;
    Ok(folder.join("bin"))
}

/// The path of a program of the system. If it is missing, apt installs this Debian package.
pub fn debian(program: &str, package: &str) -> Result<PathBuf> {
    let find = || {
        let folders = search_path().into_iter().chain([PathBuf::from("/usr/sbin")]);
        folders.map(|folder| folder.join(program)).find(|path| path.is_file())
    };
    let _lock = lock("apt")?;
    if find().is_none() {
        eprintln!("installing {package} with apt-get");
        let apt =
            |arguments: &[&str]| run(Command::new("apt-get").env("DEBIAN_FRONTEND", "noninteractive").args(arguments));
        apt(&["update"]).and_then(|_| apt(&["install", "--yes", "--no-install-recommends", package])).with_context(
            || format!("`{program}` is missing; install it (Debian: `sudo apt-get install {package}`)"),
        )?;
    }
    find().with_context(|| format!("the package {package} did not bring `{program}`"))
}

/// The path `target/peers/NAME`, which `make` creates unless it is there whole, with these pins.
pub fn install<T>(name: &str, pins: &[&str], make: impl FnOnce(&Path) -> Result<T>) -> Result<PathBuf> {
    let _lock = lock(name)?;
    let path = folder()?.join(name);
    let stamp = folder()?.join(format!("{name}.installed"));
    let pins = pins.join(" ");
    if !path.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&pins) {
        eprintln!("installing {pins} into {}", path.display());
        // The stamp goes first and comes last, so that an interrupted install starts afresh.
        fs::write(&stamp, "")?;
        if path.is_dir() {
            fs::remove_dir_all(&path)?;
        }
        make(&path).with_context(|| format!("cannot install {pins}"))?;
        fs::write(&stamp, pins)?;
    }
    Ok(path)
}

/// Keeps other runs from installing the same thing until it is dropped.
fn lock(name: &str) -> Result<File> {
    let file = File::create(folder()?.join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}

/// Resolved, because environments record the path that they were made at.
fn folder() -> Result<PathBuf> {
    let folder = workspace::root().join("target/peers");
    fs::create_dir_all(&folder).and_then(|()| folder.canonicalize()).context("cannot create target/peers")
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}
