//! A workflow's node that needs approval. It is stored only once the rest of its workflow has come to a halt, and
//! with all that is needed to go on. So whoever claims the approval has the whole run, and nobody else has.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::record::PendingCall;
use crate::pipeline::context::CallContext;
use crate::pipeline::question;
use crate::pipeline::state::CallState;
use crate::{Error, ErrorKind};

/// Where a node's call is left instead of being stored.
pub(in crate::pipeline) type HeldSlot = Arc<Mutex<Option<HeldCall>>>;

/// A workflow that waits. The fields' names are a format.
#[derive(Clone, Serialize, Deserialize)]
pub struct PausedWorkflow {
    pub name: String,
    /// The node that waits.
    pub node: String,
    pub uses_servers: bool,
    /// How far it has come, in the workflow's own terms.
    pub progress: Value,
}

/// A call that needs approval, and that nobody has been told of yet.
pub struct HeldCall(pub(in crate::pipeline) Box<PendingCall>);

impl HeldCall {
    /// The id that its approval will have.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Adds a workflow that waits for it. The innermost comes first.
    pub fn keeps_waiting(&mut self, workflow: PausedWorkflow) {
        self.0.add_workflow(workflow);
    }

    /// Hands it to the workflow of which `call` is a node, if there is one, and otherwise stores it.
    pub async fn pass_up(self, call: &CallState) -> Result<(), Error> {
        match &call.held {
            Some(slot) => {
                *slot.lock() = Some(self);
                Ok(())
            }
            None => self.store(call.context(), call.id_text()).await,
        }
    }

    /// Makes it a pending approval of the call with this id.
    pub async fn store(self, context: &CallContext, call: &str) -> Result<(), Error> {
        let redactor = &context.agent().linked.redactor;
        if self.0.workflows.iter().any(|paused| *redactor.redact(paused.progress.clone()) != paused.progress) {
            let why = "the workflow can't wait for approval, as it holds a secret, and secrets are never stored";
            return Err(ErrorKind::Refused.because(why));
        }
        question::store(context, call, redactor.redact(*self.0)).await
    }
}
