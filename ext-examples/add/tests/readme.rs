//! The README's first program and its first command.

use std::process::Command;

const README: &str = include_str!("../../../README.md");

/// The text of the README's first block of code in a language.
fn first_block(language: &str) -> &'static str {
    let (_, rest) = README.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_first_program_is_this_one() {
    let (_summary, program) = include_str!("../src/main.rs").split_once("\n\n").unwrap();
    assert_eq!(first_block("rust,no_run"), program);
}

#[test]
fn the_first_command_prints_what_it_says() {
    let line = first_block("sh").lines().next().unwrap();
    let (arguments, printed) = line.strip_prefix("cargo run -p add -- ").unwrap().split_once("# prints ").unwrap();
    let mut add = Command::new(env!("CARGO_BIN_EXE_add"));
    add.env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR")).args(arguments.split_whitespace());
    let output = add.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(String::from_utf8(output.stdout).unwrap().trim_end(), printed);
}

#[test]
fn the_first_command_builds_neither_the_agent_nor_any_c() {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["tree", "--frozen", "-p", "add", "--edges=no-dev", "--prefix=none"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let tree = String::from_utf8(output.stdout).unwrap();
    let crates: Vec<&str> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(crates.contains(&"helve-mcp"), "{tree}");
    for heavy in ["helve-runtime", "axum", "reqwest", "cc"] {
        assert!(!crates.contains(&heavy), "`{heavy}` is in:\n{tree}");
    }
}
