//! When an agent looks for the programs that tools need.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use helve::Need;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;

use crate::catalogs::HandA;

fn needing(name: &str, program: &Path) -> ToolDefinition {
    let need = Need::Program(program.display().to_string());
    ToolDefinition::new(name, "Needs a program.", |_: Args, _| async { Ok("ran") }).with_needs([need])
}

fn install(program: &Path, mode: u32) {
    std::fs::write(program, "#!/bin/sh\n").unwrap();
    std::fs::set_permissions(program, Permissions::from_mode(mode)).unwrap();
}

async fn agent_needing(program: &Path) -> TestAgent {
    let parts = Contribution::new().tool(needing("linked", program));
    TestAgent::builder().extension::<HandA>().host(|host| host.contribute(parts)).start().await
}

async fn runs(agent: &TestAgent, tool: &str) -> bool {
    let text = agent.call(tool, "{}").await.to_text();
    assert!(text == "ran" || text.contains("not on the PATH"), "{text}");
    text == "ran"
}

#[tokio::test]
async fn a_bare_name_is_looked_for_on_the_path() {
    assert!(runs(&agent_needing(Path::new("sh")).await, "linked").await);
    assert!(!runs(&agent_needing(Path::new("no-such-program")).await, "linked").await);
}

#[tokio::test]
async fn a_file_that_cant_be_run_is_no_program() {
    let folder = tempfile::tempdir().unwrap();
    install(&folder.path().join("notes"), 0o644);
    assert!(!runs(&agent_needing(&folder.path().join("notes")).await, "linked").await);
}

#[tokio::test]
async fn the_answer_is_remembered_until_a_reload() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("late");
    let agent = agent_needing(&program).await;
    install(&program, 0o755);
    agent.service::<HandA>().unwrap().0.register(needing("other", Path::new("sh"))).unwrap();
    assert!(!runs(&agent, "linked").await);
    agent.reload(None).await.unwrap();
    assert!(runs(&agent, "linked").await);
}

#[tokio::test]
async fn a_tool_that_is_registered_later_gets_the_answer_of_that_moment() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("late");
    let agent = agent_needing(&program).await;
    install(&program, 0o755);
    agent.service::<HandA>().unwrap().0.register(needing("added", &program)).unwrap();
    assert!(runs(&agent, "added").await);
}

#[tokio::test]
async fn an_extension_that_installs_a_program_can_have_it_found() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("late");
    let agent = agent_needing(&program).await;
    install(&program, 0o755);
    agent.service::<HandA>().unwrap().0.reload();
    assert!(runs(&agent, "linked").await);
}
