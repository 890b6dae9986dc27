//! On whose behalf nodes run. Either way, each one goes through the pipeline.

use std::sync::Arc;

use helve::catalog::Catalog;
use helve::{Output, ToolDefinition};
use serde_json::Value;

use crate::{Agent, Approver, Event, UserInterface};
use helve_core::Limits;
use helve_core::pipeline::Nested;

pub(super) enum Caller<'a> {
    /// The host program.
    Direct(Direct<'a>),
    /// Whoever called the workflow as a tool. Nodes have that caller's participant, mode and approver.
    Tool(Nested),
}

pub(super) struct Direct<'a> {
    pub(super) agent: &'a Agent,
    pub(super) participant: Option<String>,
    pub(super) approver: Option<Arc<dyn Approver>>,
    pub(super) ui: Option<Arc<dyn UserInterface>>,
}

/// Calls and sessions have builders of different types with the same three options.
macro_rules! on_behalf_of {
    ($direct:expr, $builder:expr) => {{
        let mut builder = $builder;
        if let Some(participant) = &$direct.participant {
            builder = builder.participant(participant.as_str());
        }
        if let Some(approver) = &$direct.approver {
            builder = builder.approver(approver.clone());
        }
        if let Some(ui) = &$direct.ui {
            builder = builder.ui(ui.clone());
        }
        builder
    }};
}

impl Caller<'_> {
    pub(super) fn tools(&self) -> Arc<Catalog<ToolDefinition>> {
        match self {
            Self::Direct(direct) => direct.agent.tools(),
            Self::Tool(nested) => nested.scope().view.tools.clone(),
        }
    }

    pub(super) fn limits(&self) -> &Limits {
        match self {
            Self::Direct(direct) => direct.agent.limits(),
            Self::Tool(nested) => &nested.scope().caller.agent.limits,
        }
    }

    pub(super) async fn call(
        &self,
        tool: &str,
        args: Value,
        progress: impl Fn(String) + Send + Sync + 'static,
    ) -> Output {
        let direct = match self {
            Self::Direct(direct) => direct,
            Self::Tool(nested) => return nested.call(tool, args).await,
        };
        let on_event = move |event| {
            if let Event::Progress { progress: step, .. } = event {
                let counted = step.done().zip(step.total()).map(|(done, total)| format!("{done} of {total}"));
                progress(step.message().map(str::to_owned).or(counted).unwrap_or_default());
            }
        };
        on_behalf_of!(direct, direct.agent.call(tool, args)).on_event(on_event).await
    }

    pub(super) async fn prompt(&self, prompt: &str) -> helve::Result<String> {
        let direct = match self {
            Self::Direct(direct) => direct,
            Self::Tool(nested) => return nested.prompt(prompt).await,
        };
        let session = on_behalf_of!(direct, direct.agent.session().unsaved()).open().await?;
        let reply = session.run(prompt).await;
        session.close().await;
        Ok(reply?)
    }
}
