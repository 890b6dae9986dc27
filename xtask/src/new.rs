//! `cargo xtask new NAME`: a new example, which is an extension linked into the example agent, or a server.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process;
use crate::workspace::{self, root};

const AGENT_MAIN: &str = "ext-examples/agent/src/main.rs";
/// What a new example may change, and a failure restores.
const EDITED: [&str; 3] = [AGENT_MAIN, "ext-examples/agent/Cargo.toml", "Cargo.lock"];
const MARKER: &str = "// `cargo xtask new` adds extensions above this line.";

#[derive(clap::Args)]
pub struct Options {
    /// The example's name, such as `weather` or `issue-tracker`.
    name: String,
    /// What it does, in one sentence.
    #[arg(long)]
    description: Option<String>,
    /// What kind of package to make.
    #[arg(long, default_value = "extension")]
    template: Template,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// A library, linked into the example agent.
    Extension,
    /// A program of its own, on helve-mcp.
    McpServer,
}

pub fn run(Options { name, description, template }: &Options) -> Result<()> {
    check_name(name)?;
    let folder = root().join("ext-examples").join(name);
    ensure!(folder.symlink_metadata().is_err(), "ext-examples/{name} already exists; choose another name");

    eprintln!("Generating ext-examples/{name} (the first time, this builds cargo-generate)");
    // Made beside its place and moved there whole: a half-made member would break the workspace.
    let staging = tempfile::tempdir_in(root())?;
    let (source, package) = match template {
        Template::Extension => ("extension", format!("helve-ext-{name}")),
        Template::McpServer => ("mcp-server", format!("{name}-server")),
    };
    let mut generate = scaffold(source, &package, staging.path())?;
    generate.arg("helve_source=workspace");
    if let Some(description) = description {
        generate.arg(format!("description={description}"));
    }
    process::run(&mut generate)?;

    let before = EDITED.map(|file| fs::read(root().join(file)));
    fs::rename(staging.path().join(&package), &folder)?;
    let tried = match template {
        Template::Extension => try_extension(name, &package, &folder),
        Template::McpServer => try_server(name, &package),
    };
    if tried.is_err() {
        fs::remove_dir_all(&folder)?;
        for (file, bytes) in EDITED.iter().zip(before) {
            fs::write(root().join(file), bytes?)?;
        }
    }
    tried.context("the new example did not work, so nothing was kept")
}

fn try_extension(name: &str, package: &str, folder: &Path) -> Result<()> {
    link(package, folder)?;
    let tool = format!("{}_greet", name.replace('-', "_"));
    let greeting = call("helve", &[&tool, "--name", "Ada"])?;
    println!("$ cargo run -- call {tool} --name Ada\n{}\n", greeting.trim_end());
    println!("Next:");
    println!("  1. Write your tools in ext-examples/{name}/src/lib.rs, and try them with `cargo run -- call`.");
    println!("  2. Describe them in ext-examples/{name}/manual/, and run `cargo xtask manuals` for its tables.");
    println!("  3. Run `cargo test -p {package}`.");
    Ok(())
}

fn try_server(name: &str, package: &str) -> Result<()> {
    // Only tidiness depends on rustfmt being there.
    let _ = process::run(workspace::cargo().args(["fmt", "--package", package]));
    let sum = call(package, &["add", "--a", "2", "--b", "3"])?;
    println!("$ cargo run -p {package} -- call add --a 2 --b 3\n{}\n", sum.trim_end());
    println!("Next:");
    println!("  1. Write your tools in ext-examples/{name}/src/main.rs, and run `cargo test -p {package}`.");
    println!("  2. Give a client the entry that `cargo run -p {package} -- --print-config` prints.");
    Ok(())
}

/// The command that expands one of our templates into `parent/package`. It takes `QUESTION=ANSWER` arguments.
pub fn scaffold(template: &str, package: &str, parent: &Path) -> Result<Command> {
    let mut command = Command::new(workspace::binary("scaffold")?);
    // cargo-generate insists on knowing an author, although our templates name none.
    command.current_dir(parent).env("CARGO_NAME", "xtask");
    command.arg(root().join("templates").join(template)).arg(package);
    Ok(command)
}

fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    ensure!(
        name.len() <= 40 && name.starts_with(|first: char| first.is_ascii_lowercase()) && name.split('-').all(is_word),
        "{name:?} can't name an extension: use up to 40 lower-case letters, digits and single hyphens, \
         starting with a letter, as in `issue-tracker`"
    );
    ensure!(!name.starts_with("helve-"), "names that start with `helve-` are for built-in extensions; drop the prefix");
    Ok(())
}

fn link(package: &str, folder: &Path) -> Result<()> {
    let main = root().join(AGENT_MAIN);
    let code = fs::read_to_string(&main)?;
    let (above, below) = code.split_once(MARKER).with_context(|| format!("{AGENT_MAIN} lacks the line `{MARKER}`"))?;
    fs::write(&main, format!("{above}use {} as _;\n{MARKER}{below}", package.replace('-', "_")))?;
    process::run(workspace::cargo().args(["add", "--package", "helve-agent", "--path"]).arg(folder))?;
    // Only tidiness depends on rustfmt being there.
    let _ = process::run(workspace::cargo().args(["fmt", "--package", "helve-agent", "--package", package]));
    Ok(())
}

fn call(program: &str, words: &[&str]) -> Result<String> {
    eprintln!("Building `{program}`");
    let agent_folder = tempfile::tempdir()?;
    let mut command = Command::new(workspace::binary(program)?);
    process::run(command.arg("--agent").arg(agent_folder.path()).arg("call").args(words))
}
