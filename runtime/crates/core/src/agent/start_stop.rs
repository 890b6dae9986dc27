//! Running an extension's `#[start]` and `#[stop]` members.

use std::sync::Arc;
use std::time::Duration;

use helve::__private::{Member, Routine, Shared};

use super::declared::Declared;
use super::dropped_in::Started;
use super::errors::CreateError;
use crate::guard;
use crate::redact::Redactor;

/// What is started or stopped.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// The extension as a whole, by its members that have no `self`.
    Host,
    Instance(&'a Shared),
}

impl Subject<'_> {
    fn is_instance(self) -> bool {
        matches!(self, Self::Instance(_))
    }

    fn value(self) -> Shared {
        match self {
            Self::Host => nothing(),
            Self::Instance(value) => value.clone(),
        }
    }
}

/// The instance of a member that has no `self`.
pub(super) fn nothing() -> Shared {
    Arc::new(())
}

pub(super) async fn start(declared: &Declared, subject: Subject<'_>, limit: Duration) -> Result<(), CreateError> {
    for member in &declared.members {
        if let Member::Start { per_agent, routine } = member
            && *per_agent == subject.is_instance()
        {
            let started = guard::member::<()>(&declared.name, &routine.bind(&subject.value()), (), limit).await;
            started.map_err(|error| CreateError::Start(error.into()))?;
        }
    }
    Ok(())
}

/// A failure is logged, and the next member still runs.
pub(super) async fn stop(declared: &Declared, subject: Subject<'_>, limit: Duration, redactor: &Redactor) {
    let value = subject.value();
    let own = declared.members.iter().filter_map(|member| match member {
        Member::Stop { per_agent, routine } if *per_agent == subject.is_instance() => Some(routine.bind(&value)),
        _ => None,
    });
    let routines: Vec<Routine> = own.chain(value.downcast_ref::<Started>().map(|it| it.stop.clone())).collect();
    for routine in routines {
        if let Err(error) = guard::member::<()>(&declared.name, &routine, (), limit).await {
            tracing::warn!("{}", *redactor.redact(format!("`#[stop]` of `{}` failed: {error}", declared.name)));
        }
    }
}
