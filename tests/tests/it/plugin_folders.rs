//! Skills, plugins and `mcp.json`: what loads, and what is skipped with which reason.

use std::path::Path;
use std::time::Duration;

use helve::catalog::{McpServer, Plugin, PluginReport, Skill};
use helve::prelude::*;
use helve_runtime::Purpose;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::disk::{alone, assert_says, put, savings};

/// Lends its handle to a test.
#[extension(name = "plugin-loader")]
struct Loader(Handle);

#[extension]
impl Loader {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self(cx.handle()))
    }
}

async fn open(folder: impl AsRef<Path>) -> TestAgent {
    let agent = TestAgent::builder().extension::<Loader>().folder(folder.as_ref()).purpose(Purpose::Listing);
    agent.settings(json!({ "file_tools": ["read"] })).start().await
}

fn load(agent: &TestAgent, plugin: Plugin) -> Result<PluginReport> {
    agent.service::<Loader>().unwrap().0.load_plugin(plugin)
}

fn skill(name: &str, description: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: {description}\nallowed-tools: read Bash(git log:*)\n---\n\n# Café\n\n---\nEnd\n"
    )
}

fn manifest(name: &str) -> Value {
    json!({ "$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": name })
}

fn plugin(folder: impl AsRef<Path>, name: &str, description: &str, servers: Value) {
    let servers =
        json!({ "$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json", "mcpServers": servers });
    put(&folder, "plugin.json", manifest(name).to_string());
    put(&folder, "mcp.json", servers.to_string());
    put(&folder, &format!("skills/{name}/SKILL.md"), skill(name, description));
}

#[tokio::test]
async fn a_skill_loads_whole_however_it_was_saved() {
    let descriptions = [
        ("Tidy logs: rotate and trim", "Tidy logs: rotate and trim"),
        ("Tidy logs: rotate\n  and trim", "Tidy logs: rotate and trim"),
        (">\n  Tidy logs: rotate\n  and trim", "Tidy logs: rotate and trim"),
        ("\"Tidy: logs\" # a comment", "Tidy: logs"),
        ("Tidies\nlicense:\u{a0}MIT", "Tidies"),
        ("[beta] Tidies", "[beta] Tidies"),
        ("\"Tidy\" means: trim", "\"Tidy\" means: trim"),
        ("`tidy` runs it", "`tidy` runs it"),
    ];
    let (folder, mut expected) = (tempdir().unwrap(), Vec::new());
    for (written, meant) in descriptions {
        for way in 0..savings("").len() {
            let name = format!("skill-{}", expected.len());
            let (saving, bytes) = savings(&skill(&name, written)).swap_remove(way);
            put(&folder, &format!("skills/{name}/SKILL.md"), bytes);
            expected.push((name, meant, saving));
        }
    }
    let agent = open(&folder).await;
    let skills = agent.catalog::<Skill>();
    for (name, meant, saving) in expected {
        let skill = skills.get(&name).unwrap_or_else(|| panic!("{meant}, {saving}: {:?}", agent.warnings()));
        assert_eq!((skill.description(), skill.body()), (meant, "# Café\n\n---\nEnd"), "{saving}");
        assert_eq!(skill.allowed_tools(), ["read", "Bash(git log:*)"], "{saving}");
    }
}

#[tokio::test]
async fn a_bad_skill_is_skipped_by_name_and_the_rest_load() {
    let folder = tempdir().unwrap();
    let bad = [
        ("bare", "# Only a body", "start with front matter"),
        ("open", "---\nname: open\n", "end the front matter"),
        ("mute", "---\nname: mute\n---\n", "`description`"),
        ("nameless", "---\nname: ../up\ndescription: x\n---\n", "`name`"),
        ("torn", "---\nname: torn\ndescription: x\nallowed-tools: [a\n---\n", "line 4"),
        ("twin", "---\nname: good\ndescription: x\n---\n", "named `good` too"),
    ];
    for (name, text, _) in &bad {
        put(&folder, &format!("skills/{name}/SKILL.md"), text);
    }
    let good = "---\ndescription: x\nallowed-tools:\n  - a\n  - b\nmetadata:\n  auto-invoke: \"true\"\n---\nBody";
    put(&folder, "skills/good/SKILL.md", good);
    put(&folder, "skills/good/notes.md", "more");
    let agent = open(&folder).await;
    for (name, _, why) in bad {
        let warning = agent.warnings().into_iter().find(|warning| warning.contains(&format!("skill `{name}`")));
        assert_says(&warning.expect(name), &[why]);
    }
    let skills = agent.catalog::<Skill>();
    let good = skills.get("good").unwrap();
    assert!(good.is_auto_invoked() && good.allowed_tools() == ["a", "b"] && skills.list().count() == 1);
    assert_eq!(agent.call("read", json!({ "path": good.folder().unwrap().join("notes.md") })).await.to_text(), "more");
}

#[tokio::test]
async fn a_faulty_manifest_disqualifies_the_whole_folder() {
    let (home, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let agent = open(&home).await;
    plugin(&folder, "kit", "x", json!({}));
    let load_with = |key: &str, value: Value| {
        let mut manifest = manifest("kit");
        manifest[key] = value;
        put(&folder, "plugin.json", manifest.to_string());
        load(&agent, Plugin::at(folder.path()))
    };
    let names = ["", "Kit", "-kit", "a--b", "a..b", "../x"].map(|name| ("name", json!(name)));
    let others = [("$schema", json!("2.0")), ("version", json!(1)), ("author", json!({ "age": "9" }))];
    for (key, value) in names.into_iter().chain(others) {
        assert_says(&load_with(key, value).unwrap_err().to_string(), &["plugin.json:1", key]);
        assert!(agent.catalog::<Skill>().get("kit").is_none());
    }
    for key in ["hooks", "extensions"] {
        let report = load_with(key, json!(1)).unwrap();
        assert_eq!(report.skills(), ["kit"]);
        assert_says(&report.skipped()[0], &[key]);
    }
}

#[tokio::test]
async fn a_plugins_servers_are_expanded_and_each_bad_one_is_skipped() {
    let (home, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let args = ["${PLUGIN_DATA}/db", "${HOME}", "${PLUGIN_ROOT"];
    let servers = json!({
        "local": { "type": "stdio", "command": "./bin/serve", "args": args, "env": { "AT": "${PLUGIN_ROOT}" } },
        "remote": { "type": "streamable-http", "url": "http://127.0.0.1:1/mcp", "headers": { "X-Team": "${HOME}" } },
        "untyped": { "command": "x" },
        "extra": { "type": "stdio", "command": "x", "url": "y" },
        "shell": { "type": "stdio", "command": "sh -c x" },
        "escape": { "type": "stdio", "command": "./../x" },
        "wander": { "type": "stdio", "command": "x", "cwd": "${PLUGIN_DATA}/.." },
        "reserved": { "type": "stdio", "command": "x", "env": { "PLUGIN_ROOT": "/" } },
        "clear": { "type": "streamable-http", "url": "http://plain.invalid/mcp" },
        "login": { "type": "streamable-http", "url": "http://me:pass@localhost:1/mcp" },
        "twice": { "type": "streamable-http", "url": "http://localhost:1", "headers": { "a": "1", "A": "2" } },
        "legacy": { "type": "sse", "url": "http://localhost:1/sse" },
    });
    plugin(&folder, "kit", "x", servers.clone());
    let agent = open(&home).await;
    assert!(load(&agent, Plugin::at(folder.path()).with_servers(false)).unwrap().servers().is_empty());
    let report = load(&agent, Plugin::at(folder.path())).unwrap();
    assert_eq!(report.servers(), ["local", "remote"]);
    for name in servers.as_object().unwrap().keys().skip(2) {
        assert_says(&report.skipped().join("\n"), &[&format!("`{name}` is skipped")]);
    }

    let (root, catalog) = (folder.path().canonicalize().unwrap(), agent.catalog::<McpServer>());
    let local = catalog.get("local").unwrap();
    let env = |name: &str| Path::new(&local.env().iter().find(|(key, _)| key == name).unwrap().1);
    assert_eq!((Path::new(local.command().unwrap()), local.cwd()), (&*root.join("bin/serve"), Some(&root)));
    assert!(env("AT") == root && env("PLUGIN_ROOT") == root && env("PLUGIN_DATA").is_dir());
    assert_eq!(local.args(), [&format!("{}/db", env("PLUGIN_DATA").display()), "${HOME}", "${PLUGIN_ROOT"]);
    assert_eq!(catalog.get("remote").unwrap().headers()[0].1, "${HOME}");
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_is_read_through_a_link_that_leaves_the_plugin() {
    let (home, folder, outside) = (tempdir().unwrap(), tempdir().unwrap(), tempdir().unwrap());
    plugin(&folder, "kit", "x", json!({}));
    plugin(&outside, "far", "x", json!({ "far": { "type": "stdio", "command": "x" } }));
    let link = |name: &str| {
        let _ = std::fs::remove_file(folder.path().join(name));
        std::os::unix::fs::symlink(outside.path().join(name), folder.path().join(name)).unwrap();
    };
    link("skills/far");
    link("mcp.json");
    let agent = open(&home).await;
    let report = load(&agent, Plugin::at(folder.path())).unwrap();
    assert!(report.skills() == ["kit"] && report.servers().is_empty() && report.skipped().len() == 2, "{report:?}");
    link("plugin.json");
    assert_says(&load(&agent, Plugin::at(folder.path())).unwrap_err().to_string(), &["leads out of"]);
}

#[tokio::test]
async fn the_first_plugin_of_a_name_wins() {
    let (home, same, other) = (tempdir().unwrap(), tempdir().unwrap(), tempdir().unwrap());
    plugin(home.path().join("plugins/any-folder-name"), "kit", "The agent's", json!({}));
    put(&home, "plugins/broken/plugin.json", "{");
    plugin(&same, "kit", "The option's", json!({}));
    plugin(&other, "more", "Another", json!({}));
    let named = [same.path().to_owned(), other.path().to_owned()];
    let agent = TestAgent::builder()
        .extension::<Loader>()
        .folder(home.path())
        .agent(move |agent| agent.plugin(&named[0]).plugin(&named[1]));
    let agent = agent.start().await;
    let skills = agent.catalog::<Skill>();
    assert_eq!(skills.list().map(Skill::description).collect::<Vec<_>>(), ["The agent's", "Another"]);
    assert_says(&agent.warnings().join("\n"), &["broken"]);
}

#[tokio::test]
async fn an_embedded_plugin_is_unpacked_only_if_its_skills_have_other_files() {
    let home = tempdir().unwrap();
    let agent = open(&home).await;
    assert_eq!(load(&agent, helve::plugin!("plugins/plain")).unwrap().skills(), ["greet"]);
    assert_eq!(std::fs::read_dir(&home).unwrap().count(), 0);
    load(&agent, helve::plugin!("plugins/bundled")).unwrap();
    let steps = agent.catalog::<Skill>().get("deploy").unwrap().folder().unwrap().join("references/steps.md");
    assert_eq!(agent.call("read", json!({ "path": steps })).await.to_text(), "Build, then ship.\n");
}

#[tokio::test]
async fn the_agents_own_mcp_json_is_read_as_other_clients_write_it() {
    if !alone(&[("TEAM_NAME", "blue")]) {
        return;
    }
    let home = tempdir().unwrap();
    let servers = json!({
        "a": { "command": "x", "args": ["${TEAM_NAME}", "${env:TEAM_NAME}", "${UNSET_NAME:-red}", 80], "timeout": 30 },
        "b": { "type": "http", "url": "http://127.0.0.1:1/mcp", "timeout": 30_000, "trustHints": true },
        "c": { "command": "${UNSET_NAME}", "disabled": true, "timeout": "30s", "autoApprove": [] },
        "unset": { "command": "${UNSET_NAME}" },
        "both": { "command": "x", "url": "y" },
        "wrong": { "command": "x", "args": "y" },
    });
    put(&home, "mcp.json", format!("{:#}", json!({ "mcpServers": servers })));
    let agent = open(&home).await;
    let catalog = agent.catalog::<McpServer>();
    let [a, b, c] = catalog.list().collect::<Vec<_>>()[..] else { panic!("{:?}", agent.warnings()) };
    assert_eq!(a.args(), ["blue", "blue", "red", "80"]);
    assert!(b.trusts_hints() && !a.trusts_hints() && !c.is_enabled());
    assert_eq!([a, b, c].map(McpServer::timeout), [Some(Duration::from_secs(30)); 3]);
    let parts = ["UNSET_NAME is not set", "`both` is skipped", "`args`: expected", "`autoApprove` is ignored"];
    assert_says(&agent.warnings().join("\n"), &parts);
}

#[tokio::test]
async fn a_loaded_plugin_can_be_disposed_of() {
    let (folder, kit) = (tempdir().unwrap(), tempdir().unwrap());
    plugin(&kit, "kit", "A kit", json!({}));
    put(&kit, "prompts/review.md", "Review it.");
    let agent = open(&folder).await;
    let count = || agent.catalog::<Skill>().list().count() + agent.catalog::<helve::catalog::Template>().list().count();
    let (report, loader) = (load(&agent, Plugin::at(kit.path())).unwrap(), agent.service::<Loader>().unwrap());
    assert_eq!(count(), 2);
    assert_eq!([loader.0.dispose_plugin(report.name()), loader.0.dispose_plugin(report.name())], [true, false]);
    assert_eq!(count(), 0);
}
