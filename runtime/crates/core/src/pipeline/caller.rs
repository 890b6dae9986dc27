//! Who makes a call, and how to reach them.

use std::sync::Arc;

use helve::Identity;

use super::approver::{Approver, UserInterface};
use super::face::McpFace;
use crate::agent::AgentCore;

/// The identity half of a call's context. A face makes one, starting from the [`owner`](Self::owner).
#[derive(Clone)]
pub struct Caller {
    agent: Arc<AgentCore>,
    identity: Identity,
    is_owner: bool,
    approver: Option<Arc<dyn Approver>>,
    ui: Option<Arc<dyn UserInterface>>,
    mcp_face: Option<Arc<dyn McpFace>>,
}

impl Caller {
    /// The agent's owner, with nobody to ask.
    pub fn owner(agent: Arc<AgentCore>) -> Self {
        let identity = Identity::new(&agent.options.owner).__with_all_scopes();
        Self { agent, identity, is_owner: true, approver: None, ui: None, mcp_face: None }
    }

    /// Someone whom the host only names. The owner has all scopes, and anyone else none.
    pub fn named(self, participant: &str) -> Self {
        self.vouched_for(Identity::new(participant))
    }

    /// Like [`identified`](Self::identified), but the owner has all scopes.
    pub fn vouched_for(self, identity: Identity) -> Self {
        let is_owner = identity.participant() == self.agent.options.owner;
        self.identified(if is_owner { identity.__with_all_scopes() } else { identity })
    }

    /// Someone whom the host's own code has identified.
    pub fn identified(self, identity: Identity) -> Self {
        Self { is_owner: identity.participant() == self.agent.options.owner, identity, ..self }
    }

    /// Someone who is known from a request, and so is never the owner, whatever their name.
    pub fn of_request(self, identity: Identity) -> Self {
        Self { is_owner: false, identity, ..self }
    }

    /// Adds the data of another identity.
    pub fn with_data_of(self, other: &Identity) -> Self {
        Self { identity: self.identity.__with_data_of(other), ..self }
    }

    pub fn with_approver(self, approver: Option<Arc<dyn Approver>>) -> Self {
        Self { approver, ..self }
    }

    pub fn with_ui(self, ui: Option<Arc<dyn UserInterface>>) -> Self {
        Self { ui, ..self }
    }

    /// Through an MCP client, who is the approver and the user interface.
    pub fn through(self, face: Arc<impl McpFace>) -> Self {
        Self { approver: Some(face.clone()), ui: Some(face.clone()), mcp_face: Some(face), ..self }
    }

    /// Keeps only those of its scopes that are among these.
    pub(super) fn within_scopes(self, most: &[String]) -> Self {
        let scopes = most.iter().filter(|scope| self.identity.has_scope(scope));
        let identity = Identity::new(self.participant()).with_scopes(scopes).__with_data_of(&self.identity);
        Self { identity, ..self }
    }

    pub fn agent(&self) -> &Arc<AgentCore> {
        &self.agent
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn participant(&self) -> &str {
        self.identity.participant()
    }

    pub fn is_owner(&self) -> bool {
        self.is_owner
    }

    /// Whether it bears the owner's name without being the owner, whose grants it then must not share.
    pub(super) fn is_owners_namesake(&self) -> bool {
        !self.is_owner && self.participant() == self.agent.options.owner
    }

    pub fn approver(&self) -> Option<&Arc<dyn Approver>> {
        self.approver.as_ref()
    }

    pub(super) fn ui(&self) -> Option<&Arc<dyn UserInterface>> {
        self.ui.as_ref()
    }

    pub(super) fn mcp_face(&self) -> Option<&Arc<dyn McpFace>> {
        self.mcp_face.as_ref()
    }

    pub fn notify(&self, text: &str) {
        let text = self.agent.linked.redactor.redact(text.to_owned());
        match &self.ui {
            Some(ui) => ui.notify(&text),
            None => tracing::info!("{}", *text),
        }
    }

    pub fn panel(&self, key: &str, text: &str) {
        if let Some(ui) = &self.ui {
            ui.panel(key, &self.agent.linked.redactor.redact(text.to_owned()));
        }
    }

    pub fn status(&self, text: &str) {
        if let Some(ui) = &self.ui {
            ui.status(&self.agent.linked.redactor.redact(text.to_owned()));
        }
    }
}
