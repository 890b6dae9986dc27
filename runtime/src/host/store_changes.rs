//! Tells the open sessions what other processes have stored for them.

use std::sync::Weak;

use futures_util::StreamExt;
use helve_core::pipeline::PendingApprovals;
use helve_core::store::{Change, Changes};

use super::open_agent::OpenAgent;

pub(super) async fn follow(agent: Weak<OpenAgent>, mut changes: Changes) {
    while let Some(change) = changes.next().await {
        let Some(agent) = agent.upgrade() else { return };
        match change {
            Change::Record(key) => tell_of_record(&agent, &key),
            _ => {
                for session in agent.open_sessions() {
                    session.hear_of_outcome();
                    session.check_inbox();
                }
            }
        }
    }
}

fn tell_of_record(agent: &OpenAgent, key: &str) {
    if let Some(approval) = PendingApprovals::ended_by(key) {
        if let Some(session) = agent.open_sessions().into_iter().find(|session| session.expects_outcome(approval)) {
            session.hear_of_outcome();
        }
    } else if key.starts_with("inbox/")
        && let Some(session) = agent.open_sessions().into_iter().find(|session| session.is_inbox_key(key))
    {
        session.check_inbox();
    }
}
