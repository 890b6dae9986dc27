//! Sessions below a caller, with that caller's rights or fewer: sub-agents, and workflows' agent nodes.

use helve::BoxFuture;
use helve::catalog::SubAgent;
use helve_core::agent::AgentCore;
use helve_core::ids;
use helve_core::pipeline::CallContext;
use tracing::Instrument;

use super::core::{Delegated, SessionCore};
use super::history::History;
use super::log::{Entry, Header};
use super::prompt::{Ended, Prompt};
use super::writer::{Destination, LogWriter};
use crate::{Error, ErrorKind, Reason};

pub(crate) fn spawn(
    parent: CallContext,
    agent: Option<SubAgent>,
    task: String,
) -> BoxFuture<'static, helve::Result<String>> {
    Box::pin(async move {
        let above = SessionCore::of(&parent);
        let mut history = History::default();
        history.thinking = agent.as_ref().and_then(SubAgent::thinking);
        history.model = agent.as_ref().and_then(SubAgent::model).map(String::from);
        if let Some(above) = &above {
            if history.model.is_none() {
                history.model = Some(above.chosen_model(parent.view())?.model.qualified_name().to_owned());
            }
            history.thinking = history.thinking.or_else(|| above.chosen_thinking(parent.view()));
        }
        let (header, caller) =
            (Header::new(&ids::random_id(6), parent.caller().participant()), parent.caller().clone());
        let log = LogWriter::without_journal(&header.id, Destination::Nowhere);
        let delegated = Delegated { parent: narrowed(parent, agent.as_ref())?, agent };
        let child = SessionCore::new(header, caller, history, log, Some(delegated));
        let _cancel_on_drop = child.driver.closing().clone().drop_guard();
        // On its own task, so that a child whose caller is dropped is still closed and accounted for.
        let life = async move {
            let answer = match child.start().await {
                Ok(()) => tokio::select! {
                    ended = child.run(Prompt::new(task)) => ended.and_then(Ended::into_reply),
                    () = closing_of(child.agent()) => Err(closed()),
                },
                Err(refusal) => Err(refusal),
            };
            child.close().await;
            if let Some(above) = above {
                let usage = child.history.lock().usage;
                above.record_soon(Entry::Spent(usage));
            }
            answer
        };
        Ok(tokio::spawn(life.in_current_span()).await??)
    })
}

fn closed() -> Error {
    ErrorKind::Refused.because("the agent is closed").with_reason(Reason::Closed)
}

/// The host doesn't know of a delegated session, so that has to notice by itself when the agent's hooks go.
async fn closing_of(agent: &AgentCore) {
    let mut seen = agent.generation();
    while !agent.is_closed() {
        seen = agent.changed(seen).await;
    }
}

/// A workflow that a host runs has all of the agent, so its agent nodes are sessions like any other.
fn narrowed(parent: CallContext, agent: Option<&SubAgent>) -> Result<CallContext, Error> {
    if parent.agent().is_closed() {
        return Err(closed());
    }
    if agent.is_none() && parent.conversation().is_none() && !parent.has_fixed_tools() {
        return Ok(parent);
    }
    let most = parent.agent().limits.agent_depth;
    if parent.depth() >= most {
        let message = format!("sub-agents may nest only {most} deep (`limits.agent_depth`)");
        return Err(ErrorKind::Refused.because(message).with_reason(Reason::OverLimit));
    }
    Ok(parent.for_sub_agent(agent))
}
