//! Who makes a call, and how to reach them.

use std::sync::Arc;

use helve::{Identity, Question};

use super::approver::{Approver, UserInterface};
use crate::agent::AgentCore;
use crate::guard;

/// The identity half of a call's context. A face makes one, starting from the [`owner`](Self::owner).
#[derive(Clone)]
pub struct Caller {
    agent: Arc<AgentCore>,
    identity: Identity,
    is_owner: bool,
    approver: Option<Arc<dyn Approver>>,
    ui: Option<Arc<dyn UserInterface>>,
}

impl Caller {
    /// The agent's owner, with nobody to ask.
    pub fn owner(agent: Arc<AgentCore>) -> Self {
        let identity = Identity::new(&agent.options.owner).__with_all_scopes();
        Self { agent, identity, is_owner: true, approver: None, ui: None }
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

    pub(super) fn is_owner(&self) -> bool {
        self.is_owner
    }

    /// Whether it bears the owner's name without being the owner, whose grants it then must not share.
    pub(super) fn is_owners_namesake(&self) -> bool {
        !self.is_owner && self.participant() == self.agent.options.owner
    }

    pub fn approver(&self) -> Option<&Arc<dyn Approver>> {
        self.approver.as_ref()
    }

    pub fn has_person(&self) -> bool {
        self.ui.as_ref().is_some_and(|ui| ui.is_present())
    }

    pub async fn ask(&self, mut question: Question) -> Option<String> {
        let ui = self.ui.as_ref().filter(|ui| ui.is_present())?;
        let redactor = &self.agent.linked.redactor;
        let shown = |text: &String| redactor.redact(text.clone()).into_inner();
        if let Question::Select(prompt, _) | Question::Confirm(prompt) | Question::Input(prompt) = &mut question {
            *prompt = shown(prompt);
        }
        let mut originals = Vec::new();
        if let Question::Select(_, options) = &mut question {
            originals = std::mem::take(options);
            *options = originals.iter().map(shown).collect();
        }
        let answer = guard::catch_future(async { ui.ask(question).await }).await.ok().flatten()?;
        originals.into_iter().find(|option| shown(option) == answer).or(Some(answer))
    }

    pub fn notify(&self, text: &str) {
        let text = self.agent.linked.redactor.redact(text.to_owned());
        match &self.ui {
            Some(ui) => ui.notify(&text),
            None => tracing::info!("{}", *text),
        }
    }

    pub fn status(&self, text: &str) {
        if let Some(ui) = &self.ui {
            ui.status(&self.agent.linked.redactor.redact(text.to_owned()));
        }
    }
}
