//! The answers "always" and "never", which last.

use serde::{Deserialize, Serialize};

use crate::agent::AgentCore;
use crate::ids::sha256_hex;

const VERSION: u32 = 1;

/// One participant's standing answers. Each is a record of its own, so that processes don't race.
pub struct Grants<'a> {
    agent: &'a AgentCore,
    participant: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Grant {
    version: u32,
    participant: String,
    tool: String,
    allowed: bool,
}

impl<'a> Grants<'a> {
    pub fn of(agent: &'a AgentCore, participant: &'a str) -> Self {
        Self { agent, participant }
    }

    fn key(&self, tool: &str) -> String {
        format!("grants/{}.json", &sha256_hex(format!("{}\n{tool}", self.participant))[..32])
    }

    pub(super) async fn get(&self, tool: &str) -> Result<Option<bool>, String> {
        let key = self.key(tool);
        let Some(bytes) = self.agent.store.get(&key).await.map_err(|error| error.to_string())? else { return Ok(None) };
        let grant: Grant = super::pending::decode(&key, &bytes, VERSION)?;
        Ok(Some(grant.allowed))
    }

    pub(super) async fn set(&self, tool: &str, allowed: bool) -> Result<(), String> {
        let grant = Grant { version: VERSION, participant: self.participant.into(), tool: tool.into(), allowed };
        let bytes = serde_json::to_vec(&grant).map_err(|error| error.to_string())?;
        self.agent
            .store
            .put(&self.key(tool), bytes)
            .await
            .map_err(|error| format!("the answer couldn't be stored: {error}"))
    }

    /// Says whether there was one.
    pub async fn forget(&self, tool: &str) -> std::io::Result<bool> {
        let key = self.key(tool);
        let existed = self.agent.store.get(&key).await?.is_some();
        self.agent.store.remove(&key).await.map(|()| existed)
    }
}
