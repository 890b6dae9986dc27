//! Tools that only a model in a session has use for. The agent offers each when it applies.

use helve::__private::Access;
use helve::catalog::Skill;
use helve::prelude::*;

use crate::plugins::inside;
use crate::session::{SessionCore, skills};
use helve_core::disk::read_text;
use helve_core::pipeline::state_of;
use helve_core::text;

/// Paging, skills and sub-agents.
#[extension(name = "helve-session")]
struct SessionTools;

#[extension]
impl SessionTools {
    /// Reads on in a result that was truncated.
    #[tool(read_only, concurrent, self_asking, label = "Reading more of a result")]
    async fn read_result(&self, id: &str, offset: usize, call: &Call) -> Result<String> {
        Ok(SessionCore::of(state_of(call).context()).ok_or("this needs a session")?.read_result(id, offset).await?)
    }

    /// Loads the instructions of a skill.
    #[tool(read_only, concurrent, label = "Loading the skill {name}", folded = ["loaded {n} skill", "loaded {n} skills"])]
    fn load_skill(
        &self,
        name: &str,
        /// One of the skill's other files, to read that instead.
        file: Option<&str>,
        call: &Call,
    ) -> Result<String> {
        let context = state_of(call).context();
        let all = &context.view().skills;
        let offered = all.list().filter(|skill| skill.is_for_model()).map(Skill::name);
        let skill = all.get(name).ok_or_else(|| text::unknown("skill", name, offered))?;
        let only_typed = || format!("only the person can use this skill, by typing /{name}").into();
        let Some(file) = file.filter(|file| !file.is_empty()) else {
            return if skill.is_for_model() { Ok(skills::loaded(skill)) } else { Err(only_typed()) };
        };
        let folder = skill.folder().ok_or("this skill has no other files")?.canonicalize()?;
        let path = inside(&folder, &folder.join(file))?;
        if !skill.is_for_model() && path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")) {
            return Err(only_typed());
        }
        let path = context.view().gate.target(&path, Access::Read)?;
        Ok(read_text(&path, context.agent().limits.settings_bytes).map_err(|error| format!("`{file}`: {error}"))?)
    }

    /// Has a sub-agent do a task and returns its answer. It sees nothing of this conversation.
    // Read-only in itself: each call that the sub-agent makes meets the gates on its own.
    #[tool(read_only, timeout = "1h", label = "Asking {agent}", folded = ["ran {n} sub-agent", "ran {n} sub-agents"])]
    async fn spawn(
        &self,
        /// The sub-agent's name.
        agent: &str,
        /// All that it needs to know.
        task: &str,
        call: &Call,
    ) -> Result<String> {
        call.spawn_agent(agent, task).await
    }
}
