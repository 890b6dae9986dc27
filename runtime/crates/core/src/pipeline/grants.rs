//! The answers "always" and "never", which last.

use serde::{Deserialize, Serialize};

use super::caller::Caller;
use super::records::{self, Record, RecordError};
use crate::agent::AgentCore;
use crate::ids::sha256_hex;
use crate::redact::{Redact, Redactor};

/// One participant's standing answers. Each is a record of its own, so that processes don't race.
pub struct Grants<'a> {
    agent: &'a AgentCore,
    participant: &'a str,
    /// Keeps a stranger who bears the owner's name away from the owner's answers.
    folder: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Always,
    Never,
}

#[derive(Serialize, Deserialize)]
struct Grant {
    version: u32,
    participant: String,
    tool: String,
    allowed: bool,
}

impl Record for Grant {
    const VERSION: u32 = 1;
}

impl Redact for Grant {
    /// It holds only names.
    fn redact(&mut self, _: &Redactor) {}
}

impl<'a> Grants<'a> {
    pub fn of(agent: &'a AgentCore, participant: &'a str) -> Self {
        Self { agent, participant, folder: "grants" }
    }

    pub(super) fn of_caller(caller: &'a Caller) -> Self {
        let folder = if caller.is_owners_namesake() { "grants/namesake" } else { "grants" };
        Self { folder, ..Self::of(caller.agent(), caller.participant()) }
    }

    fn key(&self, tool: &str) -> String {
        format!("{}/{}.json", self.folder, &sha256_hex(format!("{}\n{tool}", self.participant))[..32])
    }

    pub(super) async fn get(&self, tool: &str) -> Result<Option<Standing>, RecordError> {
        let grant: Option<Grant> = records::read(&*self.agent.store, &self.key(tool)).await?;
        Ok(grant.map(|grant| if grant.allowed { Standing::Always } else { Standing::Never }))
    }

    pub(super) async fn set(&self, tool: &str, standing: Standing) -> Result<(), RecordError> {
        let allowed = standing == Standing::Always;
        let grant = Grant { version: Grant::VERSION, participant: self.participant.into(), tool: tool.into(), allowed };
        records::write(&*self.agent.store, &self.key(tool), &self.agent.linked.redactor.redact(grant)).await
    }

    /// Says whether there was one.
    pub async fn forget(&self, tool: &str) -> std::io::Result<bool> {
        let key = self.key(tool);
        let existed = self.agent.store.get(&key).await?.is_some();
        self.agent.store.remove(&key).await.map(|()| existed)
    }
}
