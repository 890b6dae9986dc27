//! Studies the working folder and keeps what it learns as a plugin.

mod knowledge;
mod topics;

use std::path::PathBuf;

use helve::catalog::{Plugin, SubAgent};
use helve::events::SessionStart;
use helve::prelude::*;
use helve::{FileTool, Progress};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use knowledge::{Freshness, Knowledge, Update};
use topics::{RESEARCHER, RESEARCHER_PROMPT, TOPICS};

helve::manual!();

/// Studies the project in the working folder, and keeps what it learns as skills.
#[extension]
pub struct ProjectResearch {
    knowledge: Knowledge,
    handle: Handle,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Config {
    /// Switches the extension on, which gives the agent `read`, `glob` and `grep`.
    active: bool,
    /// Files, relative to the working folder, whose change makes the knowledge stale.
    dependency_files: Vec<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        let usual =
            ["Cargo.toml", "package.json", "pyproject.toml", "requirements.txt", "go.mod", "pom.xml", "Gemfile"];
        Self { active: false, dependency_files: usual.map(PathBuf::from).into() }
    }
}

#[extension]
impl ProjectResearch {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        if !cx.config().active {
            return Err(cx.not_set_up(
                r#"to let the agent read this project, put {"active": true} in config/ext/project-research/config.json"#,
            ));
        }
        let handle = cx.handle();
        let mut dependency_files = Vec::new();
        for written in &cx.config().dependency_files {
            dependency_files.push(helve_setting_path::file("dependency_files", written, handle.working_dir())?);
        }
        let knowledge = Knowledge::of(handle.working_dir(), dependency_files, cx.shared_dir());
        let research = Self { knowledge, handle };
        research.load()?;
        Ok(research)
    }

    #[contribute]
    fn researcher(&self) -> Contribution {
        let researcher = SubAgent::new(RESEARCHER, "Answers a question from the project's files.", RESEARCHER_PROMPT)
            .with_tools(["read", "glob", "grep"])
            .with_read_only(true);
        // A sub-agent has only tools that its parent has.
        Contribution::new().item(researcher).file_tools([FileTool::Read, FileTool::Glob, FileTool::Grep])
    }

    /// Studies the project's layout, commands and conventions, and keeps them as skills.
    #[tool(
        timeout = "30m",
        label = "Studying the project",
        approval(preview = "Have a read-only sub-agent study the project, and keep what it learns")
    )]
    async fn project_research(
        &self,
        /// Also study what is up to date. What a person has edited is still kept.
        #[arg(default = false)]
        again: bool,
        call: &Call,
    ) -> Result<String> {
        // Taken first, so that a change during the study leaves the result stale.
        let dependencies = self.knowledge.dependencies()?;
        let mut report = Vec::new();
        for (done, topic) in (0..).zip(TOPICS) {
            call.progress(Progress::new(done, TOPICS.len() as u32).with_message(topic.skill));
            let outcome = match self.knowledge.state(topic, &dependencies)? {
                Freshness::Edited => "kept, because a person has edited it",
                Freshness::Fresh if !again => "up to date",
                Freshness::Fresh | Freshness::Stale | Freshness::Missing => {
                    let findings = call.spawn_agent(RESEARCHER, topic.task).await?;
                    let update = self.knowledge.write(topic, &findings, &dependencies)?;
                    // Loading each as it comes keeps it if a later one fails.
                    self.load()?;
                    match update {
                        Update::Written => "written",
                        Update::KeptAsEdited => "kept, because a person has edited it",
                    }
                }
            };
            report.push(format!("{}: {outcome}", topic.skill));
        }
        Ok(format!("{}\nThe skills are in {}.", report.join("\n"), self.knowledge.plugin().display()))
    }

    #[hook]
    fn offer(&self, event: &SessionStart) -> Result<()> {
        if let Some(reason) = self.reason_to_study()? {
            event.session().ui().notify(&format!("{reason} To study it: /call project_research"));
        }
        Ok(())
    }

    #[prompt]
    fn prompt(&self) -> Option<String> {
        // The hook has already reported any error.
        let reason = self.reason_to_study().ok()??;
        Some(format!(
            "{reason} If you have the tool `project_research`, offer to run it before you work on the project."
        ))
    }
}

impl ProjectResearch {
    /// Why the project should be studied, if it should.
    pub fn reason_to_study(&self) -> Result<Option<&'static str>> {
        let dependencies = self.knowledge.dependencies()?;
        for topic in TOPICS {
            match self.knowledge.state(topic, &dependencies)? {
                Freshness::Missing => return Ok(Some("Knowledge of this project is missing.")),
                Freshness::Stale => {
                    return Ok(Some("This project's dependency files have changed since it was studied."));
                }
                Freshness::Fresh | Freshness::Edited => {}
            }
        }
        Ok(None)
    }

    fn load(&self) -> Result<()> {
        if self.knowledge.exists() {
            // This extension writes only skills, so it has no reason to start a program from there.
            let report = self.handle.load_plugin(Plugin::at(self.knowledge.plugin()).with_servers(false))?;
            for skipped in report.skipped() {
                tracing::warn!("{skipped}");
            }
        }
        Ok(())
    }
}
