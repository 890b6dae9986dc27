//! Expands the templates, and has Cargo read what came out. `cargo xtask interop template` compiles some.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const WORKSPACE: &str = "# Ours.\n[workspace]\nresolver = \"3\"\nmembers = [] # None yet.\n";

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn try_generate(parent: &Path, template: &str, name: &str, answers: &[&str]) -> Output {
    let mut scaffold = Command::new(env!("CARGO_BIN_EXE_scaffold"));
    scaffold.current_dir(parent).env("CARGO_NAME", "test").arg(checkout().join("templates").join(template));
    scaffold.arg(name).args(answers).output().unwrap()
}

/// The new package, as Cargo sees it.
fn generate(parent: &Path, template: &str, name: &str, answers: &[&str]) -> Value {
    let output = try_generate(parent, template, name, answers);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.current_dir(parent.join(name)).args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    named(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"], name)
}

fn named(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap().clone()
}

#[test]
fn helve_comes_from_git_a_path_or_a_registry() {
    let templates = [
        ("extension", "helve-runtime", "runtime"),
        ("agent", "helve-runtime", "runtime"),
        ("mcp-server", "helve-mcp", "runtime/crates/mcp"),
    ];
    for (template, dependency, inside) in templates {
        let folder = tempfile::tempdir().unwrap();
        let parent = folder.path().canonicalize().unwrap();
        let (absolute, relative) = (checkout().join(inside), parent.join("a \"b\"").join(inside));
        let cases = [
            ("https://example.com/helve.git", "source", "git+https://example.com/helve.git"),
            ("git@example.com:us/helve.git", "source", "git+ssh://git@example.com/us/helve.git"),
            (&checkout().display().to_string(), "path", absolute.to_str().unwrap()),
            ("a \"b\"/", "path", relative.to_str().unwrap()),
            ("0.1", "req", "^0.1"),
            (" =0.1.0 ", "req", "=0.1.0"),
        ];
        for (index, (source, key, expected)) in cases.into_iter().enumerate() {
            let package = generate(&parent, template, &format!("case{index}"), &[&format!("helve_source={source}")]);
            assert_eq!(named(&package["dependencies"], dependency)[key], expected, "{template}, {source}");
        }
    }
}

#[test]
fn a_description_stays_text() {
    let description = r#"Says "hi" to {{ name }}, {% raw %} and C:\new\é."#;
    for (template, code) in [("extension", "src/lib.rs"), ("agent", "src/main.rs"), ("mcp-server", "src/main.rs")] {
        let parent = tempfile::tempdir().unwrap();
        let answers = ["helve_source=0.1", &format!("description={description}")];
        assert_eq!(generate(parent.path(), template, "odd", &answers)["description"], description);
        let code = fs::read_to_string(parent.path().join("odd").join(code)).unwrap();
        assert!(code.starts_with(&format!("//! {description}\n")), "{code}");
    }
}

#[test]
fn a_workspace_around_the_package_is_left_as_it_was() {
    for (template, inside) in
        [("extension", ""), ("extension", "deep/inside"), ("agent", ""), ("agent", "deep"), ("mcp-server", "")]
    {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("Cargo.toml"), WORKSPACE).unwrap();
        fs::create_dir_all(root.path().join(inside)).unwrap();
        generate(&root.path().join(inside), template, "guest", &["helve_source=0.1"]);
        assert_eq!(fs::read_to_string(root.path().join("Cargo.toml")).unwrap(), WORKSPACE);
    }
}

#[test]
fn a_package_can_join_the_workspace_around_it() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("Cargo.toml"), WORKSPACE.replace("[]", "[\"member\"]")).unwrap();
    generate(root.path(), "extension", "member", &["helve_source=0.1", "own_workspace=false"]);
    assert!(!fs::read_to_string(root.path().join("member/Cargo.toml")).unwrap().contains("[workspace]"));
}

/// A workspace with our shared settings, and this one member.
fn workspace_like_ours(package: &str) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    let ours = fs::read_to_string(checkout().join("Cargo.toml")).unwrap();
    let shared = &ours[ours.find("[workspace.package]").unwrap()..];
    let shared = shared.replace("path = \"", &format!("path = \"{}/", checkout().display()));
    fs::write(root.path().join("Cargo.toml"), WORKSPACE.replace("[]", &format!("[{package:?}]")) + &shared).unwrap();
    root
}

#[test]
fn an_example_server_inherits_from_our_workspace() {
    let root = workspace_like_ours("weather-server");
    let example = generate(root.path(), "mcp-server", "weather-server", &["helve_source=workspace"]);
    assert_eq!(example["license"], env!("CARGO_PKG_LICENSE"));
    assert!(!root.path().join("weather-server/.gitignore").exists());
}

#[test]
fn an_extensions_tests_use_none_of_the_runtimes_features() {
    for (source, root) in [("workspace", workspace_like_ours("lean")), ("0.1", tempfile::tempdir().unwrap())] {
        let package = generate(root.path(), "extension", "lean", &[&format!("helve_source={source}")]);
        let runtime = named(&package["dependencies"], "helve-runtime");
        assert!(runtime["kind"] == "dev" && runtime["uses_default_features"] == false, "{runtime}");
        assert_eq!(runtime["features"], Value::Array(Vec::new()));
    }
}

#[test]
fn an_example_inherits_from_our_workspace() {
    let package = "helve-ext-web-search";
    let root = workspace_like_ours(package);
    let example = generate(root.path(), "extension", package, &["helve_source=workspace"]);
    assert_eq!(example["license"], env!("CARGO_PKG_LICENSE"));
    assert_eq!(named(&example["targets"], "web_search")["kind"][0], "test");
    assert!(!root.path().join(package).join(".github").exists());
}

#[test]
fn an_agent_names_each_extension_in_its_code() {
    let parent = tempfile::tempdir().unwrap();
    let agent = generate(parent.path(), "agent", "bot", &["helve_source=0.1", "extensions=my-ext/, more/other"]);
    assert!(named(&agent["dependencies"], "other")["path"].as_str().unwrap().ends_with("more/other"));
    let main = fs::read_to_string(parent.path().join("bot/src/main.rs")).unwrap();
    assert!(main.contains("use my_ext as _;\nuse other as _;\n"), "{main}");
}

#[test]
fn a_bad_name_leaves_nothing_behind() {
    for template in ["extension", "agent", "mcp-server"] {
        for name in ["fn", "helve", "helve-mcp", "serde-json", "3d", "../up", "a\"b", "é"] {
            let parent = tempfile::tempdir().unwrap();
            let output = try_generate(parent.path(), template, name, &["helve_source=0.1"]);
            assert!(!output.status.success(), "{name}");
            assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("\"{name}\"")), "{output:?}");
            assert_eq!(fs::read_dir(&parent).unwrap().count(), 0, "{name}");
        }
    }
}

#[test]
fn an_existing_folder_is_not_overwritten() {
    let parent = tempfile::tempdir().unwrap();
    fs::create_dir(parent.path().join("mine")).unwrap();
    fs::write(parent.path().join("mine/Cargo.toml"), "# Mine.").unwrap();
    assert!(!try_generate(parent.path(), "extension", "mine", &["helve_source=0.1"]).status.success());
    assert_eq!(fs::read_to_string(parent.path().join("mine/Cargo.toml")).unwrap(), "# Mine.");
}

/// Cargo reads every `Cargo.toml` in a git dependency, and complains of one that is still a template.
#[test]
fn no_template_has_a_manifest_that_cargo_would_read() {
    for template in fs::read_dir(checkout().join("templates")).unwrap() {
        assert!(!template.unwrap().path().join("Cargo.toml").exists());
    }
}
