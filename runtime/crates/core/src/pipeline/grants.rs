//! The answers "always" and "never", which last.

use std::path::Path;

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

/// One thing that a call needs, where it needs it.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub folder: &'a Path,
    pub name: &'a str,
}

/// One for an item has a key that no release before items looks at, so none takes it for the whole tool's.
#[derive(Serialize, Deserialize)]
struct Grant {
    version: u32,
    participant: String,
    tool: String,
    allowed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    item: Option<String>,
}

impl Record for Grant {
    const VERSION: u32 = 1;
}

impl Redact for Grant {
    /// It holds only names, and items that have no secret in them.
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

    /// How the keys of all answers for a tool start.
    fn stem(&self, tool: &str) -> String {
        format!("{}/{}", self.folder, &sha256_hex(format!("{}\n{tool}", self.participant))[..32])
    }

    fn key(&self, tool: &str, item: Option<Item<'_>>) -> String {
        let Some(Item { folder, name }) = item else { return format!("{}.json", self.stem(tool)) };
        let digest = sha256_hex([folder.as_os_str().as_encoded_bytes(), b"\0", name.as_bytes()].concat());
        format!("{}-{}.json", self.stem(tool), &digest[..32])
    }

    pub(super) async fn get(&self, tool: &str, item: Option<Item<'_>>) -> Result<Option<Standing>, RecordError> {
        let grant: Option<Grant> = records::read(&*self.agent.store, &self.key(tool, item)).await?;
        Ok(grant.map(|grant| if grant.allowed { Standing::Always } else { Standing::Never }))
    }

    pub(super) async fn set(&self, tool: &str, item: Option<Item<'_>>, standing: Standing) -> Result<(), RecordError> {
        let grant = Grant {
            version: Grant::VERSION,
            participant: self.participant.into(),
            tool: tool.into(),
            allowed: standing == Standing::Always,
            folder: item.map(|item| item.folder.to_string_lossy().into_owned()),
            item: item.map(|item| item.name.to_owned()),
        };
        records::write(&*self.agent.store, &self.key(tool, item), &self.agent.linked.redactor.redact(grant)).await
    }

    /// Forgets the answers for a tool and for all its items, and says whether there were any.
    pub async fn forget(&self, tool: &str) -> std::io::Result<bool> {
        let keys = self.agent.store.keys(&self.stem(tool)).await?;
        for key in &keys {
            self.agent.store.remove(key).await?;
        }
        Ok(!keys.is_empty())
    }
}
