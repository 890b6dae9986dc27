//! Templates, sub-agents, instruction files and skills from plain files, and plugins in other agents' layouts.

use std::path::Path;

use helve::catalog::{McpServer, Skill, SubAgent, Template};
use helve_runtime::Purpose;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use serde_json::json;
use tempfile::tempdir;

use crate::disk::{assert_says, put, savings};
use crate::workshop::eventually_async;

fn in_folder(folder: impl AsRef<Path>) -> TestAgentBuilder {
    TestAgent::builder().host(|host| host.no_extensions()).folder(folder.as_ref())
}

/// What the model is sent for `/name typed`.
async fn sent(folder: impl AsRef<Path>, name: &str, typed: &str) -> String {
    let script = Script::new().say("Done.");
    let agent = in_folder(folder).model(script.clone()).start().await;
    agent.session().unsaved().open().await.unwrap().template(name, typed).await.unwrap();
    script.requests()[0].messages()[0].text()
}

#[tokio::test]
async fn a_template_is_filled_with_what_was_typed() {
    let cases = [
        ("Review $ARGUMENTS.", "a.rs and b.rs", "Review a.rs and b.rs."),
        ("From $1 to $2, $1!", r#""New York" Oslo"#, "From New York to Oslo, New York!"),
        ("From $1 to $2.", "Oslo", "From Oslo to ."),
        ("$1 costs $5 or $100, in $HOME $", "it's", "it's costs $5 or $100, in $HOME $"),
        ("$1 then $2", "$2 $ARGUMENTS", "$2 then $ARGUMENTS"),
        ("Explain it.", "to a child", "Explain it.\n\nto a child"),
        ("---\ndescription: Note: this\nargument-hint: [a] [b]\n---\n\nGo $1", "é", "Go é"),
    ];
    for (text, typed, meant) in cases {
        let folder = tempdir().unwrap();
        put(&folder, "prompts/go.md", text);
        assert_eq!(sent(&folder, "go", typed).await, meant);
    }
}

#[tokio::test]
async fn templates_and_sub_agents_load_however_they_were_saved() {
    let text = "---\ndescription: Finds issue #12: café\ntools: Read, grep\nmodel: lab/small\nread_only: true\n---\n\nLook.\nThen tell.\n";
    for (saving, bytes) in savings(text) {
        let folder = tempdir().unwrap();
        put(&folder, "agents/scout.md", &bytes);
        put(&folder, "prompts/scout.md", &bytes);
        let agent = in_folder(&folder).start().await;
        let expected =
            SubAgent::new("scout", "Finds issue #12: café", "Look.\nThen tell.").with_tools(["read", "grep"]);
        assert_eq!(
            agent.catalog::<SubAgent>().get("scout"),
            Some(&expected.with_model("lab/small").with_read_only(true)),
            "{saving}"
        );
        assert_eq!(agent.catalog::<Template>().get("scout").unwrap().description(), "Finds issue #12: café");
        assert_eq!(agent.warnings(), Vec::<String>::new(), "{saving}");
    }
}

#[tokio::test]
async fn a_broken_file_is_named_and_a_new_one_is_followed() {
    let folder = tempdir().unwrap();
    put(&folder, "prompts/open.md", "---\ndescription: x\nBody");
    put(&folder, "prompts/empty.md", "\n");
    put(&folder, "agents/picky.md", "---\ndisallowedTools: Write\n---\nBody");
    put(&folder, "agents/README.md", "About these.");
    let agent = in_folder(&folder).purpose(Purpose::LongRunning).start().await;
    assert_says(
        &agent.warnings().join("\n"),
        &["open.md: it must end", "empty.md: it has no text", "picky.md: `disallowedTools`"],
    );
    assert_eq!(agent.catalog::<Template>().list().count() + agent.catalog::<SubAgent>().list().count(), 0);
    put(&folder, "prompts/later.md", "Hello");
    eventually_async("it is found", async || agent.catalog::<Template>().get("later").is_some()).await;
}

#[tokio::test]
async fn instruction_files_are_read_from_the_repositorys_root_down() {
    let outer = tempdir().unwrap();
    put(&outer, "AGENTS.md", "Outside");
    put(&outer, "repo/.git/HEAD", "");
    put(&outer, "repo/AGENTS.md", "\u{feff}Root\r\nrule");
    put(&outer, "repo/a/b/AGENTS.md", "Inner rule");
    put(&outer, "repo/other/AGENTS.md", "Sibling");
    #[cfg(unix)]
    std::os::unix::fs::symlink(outer.path().join("AGENTS.md"), outer.path().join("repo/a/AGENTS.md")).unwrap();
    let (script, working) = (Script::new().say("Yes."), outer.path().join("repo/a/b"));
    let builder = TestAgent::builder().host(|host| host.no_extensions()).agent(|agent| agent.working_dir(working));
    let agent = builder.settings(json!({ "instruction_files": ["AGENTS.md"] })).model(script.clone()).start().await;
    agent.run("Hi").await.reply();
    let system = script.requests()[0].system().replace('\\', "/");
    assert_eq!(system, "From AGENTS.md:\nRoot\nrule\n\nFrom a/b/AGENTS.md:\nInner rule");
    #[cfg(unix)]
    assert_says(&agent.warnings().join("\n"), &["leads out of"]);
}

const LAPSES: [(&str, &str, &str); 4] = [
    ("a/SKILL.md", "name: Tidy Logs\ndescription: Use when: full", "tidy-logs"),
    ("b/SKILL.md", "description:\n  Use when: full", "b"),
    ("c/SKILL.md", "description:\nUse when: full\nname: c", "c"),
    ("d/skill.md", "description: 'Use when: full'", "d"),
];

#[tokio::test]
async fn a_skill_with_a_lapse_loads_with_a_warning_but_not_from_a_standard_plugin() {
    for (file, front, name) in LAPSES {
        let (folder, text) = (tempdir().unwrap(), format!("---\n{front}\n---\nBody"));
        put(&folder, &format!("skills/{file}"), &text);
        let agent = in_folder(&folder).start().await;
        assert_eq!(agent.catalog::<Skill>().get(name).map(Skill::description), Some("Use when: full"), "{front}");
        // Where names ignore case, `skill.md` is no lapse.
        if name == "d" && folder.path().join("skills/d/SKILL.md").exists() {
            continue;
        }
        assert_says(&agent.warnings().join("\n"), &["is loaded, but mend"]);

        let folder = tempdir().unwrap();
        let manifest =
            json!({ "$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "kit" });
        put(&folder, "plugins/kit/plugin.json", manifest.to_string());
        put(&folder, &format!("plugins/kit/skills/{file}"), &text);
        let agent = in_folder(&folder).start().await;
        assert_eq!(agent.catalog::<Skill>().list().count(), 0, "{front}");
        assert_says(&agent.warnings().join("\n"), &["is skipped"]);
    }
}

#[tokio::test]
async fn a_description_with_a_hash_is_whole_or_has_a_warning() {
    let folder = tempdir().unwrap();
    put(&folder, "skills/whole/SKILL.md", "---\ndescription: Fix issue #12 in C# code\n---\nBody");
    put(&folder, "skills/cut/SKILL.md", "---\ndescription: Fix it # a comment\n---\nBody");
    let agent = in_folder(&folder).start().await;
    assert_eq!(
        agent.catalog::<Skill>().list().map(Skill::description).collect::<Vec<_>>(),
        ["Fix it", "Fix issue #12 in C# code"]
    );
    assert!(matches!(&agent.warnings()[..], [only] if only.contains("`cut`") && only.contains("comment")));
}

#[tokio::test]
async fn a_skill_for_the_person_alone_is_kept_from_the_model() {
    let folder = tempdir().unwrap();
    put(&folder, "skills/deploy/SKILL.md", "---\ndescription: Ships.\ndisable-model-invocation: true\n---\nShip $1.");
    put(&folder, "skills/other/SKILL.md", "---\ndescription: Other.\n---\nBody");
    let load = |args| ("load_skill", args);
    let script = Script::new()
        .calls([load(json!({ "name": "deploy" })), load(json!({ "name": "deploy", "file": "SKILL.md" }))])
        .say("No.");
    let run = in_folder(&folder).model(script.clone()).start().await.run("Ship").await;
    assert!(
        run.results().len() == 2 && run.results().iter().all(|it| it.contains("only the person")),
        "{:?}",
        run.results()
    );
    assert!(!script.requests()[0].system().contains("deploy"));
    assert_says(&sent(&folder, "deploy", "prod").await, &["Ship prod."]);
}

#[tokio::test]
async fn the_model_reads_a_skills_references_and_nothing_beside_them() {
    let folder = tempdir().unwrap();
    put(&folder, "skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nSee references/policy.md");
    put(&folder, "skills/tidy/references/policy.md", "Keep a week.");
    put(&folder, "private.txt", "Private");
    let read = |script: Script, file: &str| script.call("load_skill", json!({ "name": "tidy", "file": file }));
    let script = ["", "references/policy.md", "../../private.txt"].into_iter().fold(Script::new(), read).say("Done.");
    let run = in_folder(&folder).model(script).start().await.run("Tidy").await;
    assert_says(run.results()[0], &["See references", "as `file`"]);
    assert_eq!(run.results()[1], "Keep a week.");
    assert_says(run.results()[2], &["leads out of"]);
}

#[tokio::test]
async fn a_loaded_or_typed_skill_outlasts_compactions() {
    let folder = tempdir().unwrap();
    for name in ["loaded", "typed", "unused"] {
        put(&folder, &format!("skills/{name}/SKILL.md"), format!("---\ndescription: A skill.\n---\nThe {name} rule."));
    }
    let script = Script::new().call("load_skill", json!({ "name": "loaded" }));
    let script = ["Ok.", "First summary.", "Ok.", "Second summary.", "Ok."].into_iter().fold(script, Script::say);
    let agent = in_folder(&folder).model(script.clone()).start().await;
    let session = agent.conversation().await;
    session.template("typed", "").await.unwrap();
    for _ in 0..2 {
        session.compact().await.unwrap();
        session.run("Go on").await.unwrap();
    }
    let last = format!("{:?}", script.requests().last().unwrap().messages());
    let counts =
        ["Second summary", "The loaded rule", "The typed rule", "The unused rule"].map(|it| last.matches(it).count());
    assert_eq!(counts, [1, 1, 1, 0], "{last}");
}

#[tokio::test]
async fn a_plugin_for_claude_code_loads_and_names_what_is_passed_over() {
    let folder = tempdir().unwrap();
    let kit = folder.path().canonicalize().unwrap().join("plugins/kit");
    put(
        &kit,
        ".claude-plugin/plugin.json",
        json!({ "name": "kit", "agents": ["./agents", "./more/extra.md", "../out"] }).to_string(),
    );
    put(&kit, "commands/git/review.md", "Run ${CLAUDE_PLUGIN_ROOT}/x on $ARGUMENTS.\nStatus: !`git status`");
    put(
        &kit,
        "agents/scout.md",
        "---\ndescription: Scouts.\nmodel: sonnet\ntools: Read, Bash(git:*), WebFetch\n---\nLook.",
    );
    put(&kit, "more/extra.md", "Help out.");
    put(&kit, "skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nBody");
    put(&kit, "hooks/hooks.json", "{}");
    let server = json!({ "command": "${CLAUDE_PLUGIN_ROOT}/serve", "disabled": false, "trustHints": true });
    put(&kit, ".mcp.json", json!({ "local": server }).to_string());
    put(
        &folder,
        "plugins/later/.codex-plugin/plugin.json",
        json!({ "name": "later", "skills": "./own/", "apps": "./.app.json" }).to_string(),
    );
    put(&folder, "plugins/later/own/sweep/SKILL.md", "---\ndescription: Sweeps.\n---\nBody");
    put(&folder, "plugins/later/commands/review.md", "Another review.");

    let agent = in_folder(&folder).purpose(Purpose::Listing).start().await;
    assert_eq!(agent.catalog::<Template>().list().map(Template::name).collect::<Vec<_>>(), ["review", "later:review"]);
    assert_eq!(agent.catalog::<Skill>().list().map(Skill::name).collect::<Vec<_>>(), ["tidy", "sweep"]);
    let (agents, servers) = (agent.catalog::<SubAgent>(), agent.catalog::<McpServer>());
    assert_eq!(agents.list().map(SubAgent::name).collect::<Vec<_>>(), ["scout", "extra"]);
    assert!(agents.get("scout").is_some_and(|scout| scout.tools().unwrap() == ["read"] && scout.model().is_none()));
    let local = servers.get("local").unwrap();
    assert!(Path::new(local.command().unwrap()) == kit.join("serve") && !local.trusts_hints());
    let passed_over =
        ["its hooks", "its apps", "../out", "`sonnet`", "Bash(git:*), WebFetch", "the commands in /review"];
    assert_says(&agent.warnings().join("\n"), &passed_over);
    assert_says(
        &sent(&folder, "review", "this").await,
        &[&format!("Run {}/x on this.", kit.display()), "!`git status`"],
    );
}
