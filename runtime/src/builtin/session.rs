//! Tools that only a model in a session has use for. The agent offers each when it applies.

use helve::catalog::Skill;
use helve::prelude::*;

use crate::session::SessionCore;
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
    async fn load_skill(&self, name: &str, call: &Call) -> Result<String> {
        let skills = &state_of(call).context().view().skills;
        let skill = skills.get(name).ok_or_else(|| text::unknown("skill", name, skills.list().map(Skill::name)))?;
        let mut text = skill.body().to_owned();
        if !skill.allowed_tools().is_empty() {
            text += &format!("\n\nThis skill expects to use: {}", skill.allowed_tools().join(", "));
        }
        if let Some(folder) = skill.folder() {
            text += &format!("\n\nIts files are in {}", folder.display());
        }
        Ok(text)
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
