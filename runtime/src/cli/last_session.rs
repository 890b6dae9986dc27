//! Which session `--continue` resumes.

use helve_core::ids::sha256_hex;
use serde_json::{Value, json};

use crate::{Agent, Error, Session, SessionInfo};

/// A record for each working folder. It is only a hint: without it, the newest session that was started there is taken.
fn key(agent: &Agent) -> String {
    format!("last-sessions/{}.json", &sha256_hex(agent.working_dir().as_os_str().as_encoded_bytes())[..32])
}

pub(super) async fn remember(agent: &Agent, session: &Session) {
    let record = json!({ "version": 1, "session": session.id() });
    if let Err(error) = agent.core().store.put(&key(agent), record.to_string().into_bytes()).await {
        tracing::debug!("the last session wasn't noted: {error}");
    }
}

pub(super) async fn find(agent: &Agent) -> Result<Option<String>, Error> {
    let stored = agent.core().store.get(&key(agent)).await.ok().flatten().unwrap_or_default();
    let record: Value = serde_json::from_slice(&stored).unwrap_or_default();
    let sessions = own_sessions(agent).await?;
    let noted = sessions.iter().find(|info| record["version"] == 1 && record["session"] == info.id());
    let newest = || sessions.iter().find(|info| is_from(info, agent.working_dir()));
    Ok(noted.or_else(newest).map(|info| info.id().to_owned()))
}

/// The owner's sessions in which something was said, newest first.
pub(super) async fn own_sessions(agent: &Agent) -> Result<Vec<SessionInfo>, Error> {
    let mut sessions = agent.sessions(agent.owner()).await?;
    sessions.retain(|info| info.participant() == agent.owner() && info.message_count() > 0);
    Ok(sessions)
}

/// An old log doesn't say where it was started, so it may be from anywhere.
pub(super) fn is_from(info: &SessionInfo, folder: &std::path::Path) -> bool {
    info.working_dir().is_none_or(|own| own == folder)
}
