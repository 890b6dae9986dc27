//! Asks the host who a participant is, when Helve reopens their session by itself.

use std::fmt::Display;
use std::sync::Arc;

use helve::{BoxFuture, Identity};
use helve_core::guard::{self, TimeLimit};
use helve_core::pipeline::Caller;

use crate::{Error, ErrorKind};

type LookUp = dyn Fn(String) -> BoxFuture<'static, helve::Result<Identity>> + Send + Sync;

/// What `HostBuilder::identify` was given. Without it, participants have no scopes and no data.
#[derive(Clone, Default)]
pub(crate) struct Identify(pub(crate) Option<Arc<LookUp>>);

impl Identify {
    /// `host` has the approver and the user interface.
    pub(crate) async fn caller(&self, host: Caller, participant: &str) -> Result<Caller, Error> {
        let Some(look_up) = &self.0 else { return Ok(host.named(participant)) };
        let asked = guard::catch_future(async { look_up(participant.to_owned()).await });
        let failed =
            |why: &dyn Display| ErrorKind::Failed.because(format!("the host couldn't identify `{participant}`: {why}"));
        let error = match TimeLimit::of_hooks(host.agent().limits.hook_time).hold(asked).await {
            Ok(identity) if identity.participant() == participant => return Ok(host.vouched_for(identity)),
            Ok(other) => failed(&format_args!("it gave the identity of `{}`", other.participant())),
            Err(error) => failed(&error).with_source(error),
        };
        Err(host.agent().linked.redactor.redact(error).into_inner())
    }
}
