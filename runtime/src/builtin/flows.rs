use helve::prelude::*;

use crate::flow::Workflow;
use helve_core::agent::Surroundings;

/// Makes tools of the workflows in the agent's folder that ask for it.
#[extension(name = "helve-flows")]
pub(crate) struct Flows {
    workflows: Vec<Workflow>,
}

#[extension]
impl Flows {
    #[create]
    fn read(cx: Context) -> Result<Self> {
        let around = cx.resource::<Surroundings>()?;
        let paths = around.folder.as_deref().map(Workflow::saved_in).transpose()?.unwrap_or_default();
        let mut workflows = Vec::new();
        for path in paths {
            match Workflow::read_within(&path, &around.limits) {
                Ok(workflow) if workflow.is_tool() => workflows.push(workflow),
                Ok(_) => {}
                Err(error) => tracing::warn!("{} is left out: {error}", path.display()),
            }
        }
        Ok(Self { workflows })
    }

    /// A transform rather than a contribution, because what a workflow's tool is depends on the other tools.
    #[transform]
    fn add(&self, tools: &mut Editor<ToolDefinition>) {
        let mut waiting = Vec::new();
        for workflow in &self.workflows {
            if let Some(origin) = tools.origin(workflow.name()) {
                tracing::warn!("the workflow `{}` is left out: {origin} has a tool of that name", workflow.name());
            } else {
                tools.add(workflow.clone().into_tool());
                waiting.push(workflow);
            }
        }
        // Those that others call come first. Whatever is left calls itself, and could never finish.
        while let Some(next) = waiting.iter().position(|flow| !waiting.iter().any(|other| flow.calls(other.name()))) {
            let workflow = waiting.swap_remove(next);
            let fit = workflow.fit(tools.list());
            tools.update(workflow.name(), |tool| match fit {
                Ok(fit) => fit.apply(tool),
                Err(error) => tool.with_locked(error.to_string()),
            });
        }
        for workflow in waiting {
            tools.update(workflow.name(), |tool| tool.with_locked("it leads to a workflow that calls itself"));
        }
    }
}
