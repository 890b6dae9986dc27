//! Approving a pending call. It is here, above the host, because the call may have a workflow to go on with.

use std::sync::Arc;

use helve::Output;
use helve_core::pipeline::Caller;

use super::waiting::resumer;
use crate::host::Audience;
use crate::{Agent, Error};

impl Agent {
    /// Claims a pending call in this participant's name, checks the gates again and runs it at most once.
    ///
    /// The call has its session and its caller's identity. If the session is open in this agent, the call takes its
    /// turn there. Otherwise it gets the identity from [`HostBuilder::identify`](crate::HostBuilder::identify), and
    /// what it does to the session reaches that with its outcome.
    ///
    /// A call that can't run just now, as in plan mode, is refused and stays pending.
    ///
    /// If a workflow waits for the call, it goes on, and the result is the workflow's.
    pub async fn approve(&self, id: &str, participant: &str) -> Result<Output, Error> {
        let resume = resumer(Arc::new(drop));
        let audience = Audience { host: Caller::clone(&self.owners_context()), progress: None, resume };
        self.approve_before(id, participant, audience).await
    }
}
