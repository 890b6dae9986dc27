//! Runs the members of an extension that aren't tools.

use std::any::Any;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use helve::__private::{Payload, Routine, unbox};
use tracing::{Instrument, Span};

use super::apart::{Code, apart};
use super::panics::{Panic, catch};
use super::serving::Serving;
use super::threads::ThreadQuotas;

/// By extension, for the whole process: some members run before there is an agent.
static THREADS: LazyLock<ThreadQuotas> = LazyLock::new(ThreadQuotas::default);

/// Why others' code gave no value.
#[derive(Debug, thiserror::Error)]
pub enum MemberError {
    #[error("{0}")]
    Failed(helve::Error),
    #[error("it panicked: {0}")]
    Panicked(#[from] Panic),
    #[error("it took longer than {} (`limits.{}`)", humantime::format_duration(.0.time), .0.setting)]
    TimedOut(TimeLimit),
}

/// A time, and the key of `limits` that sets it.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimit {
    pub time: Duration,
    pub setting: &'static str,
}

impl TimeLimit {
    pub fn of_hooks(time: Duration) -> Self {
        Self { time, setting: "hook_time" }
    }

    /// Waits so long for others' code, which may fail or panic.
    pub async fn hold<T>(self, work: impl Future<Output = Result<helve::Result<T>, Panic>>) -> Result<T, MemberError> {
        let ended = tokio::time::timeout(self.time, work).await.map_err(|_| MemberError::TimedOut(self))?;
        ended?.map_err(MemberError::Failed)
    }
}

/// Runs a function that may fail or panic.
pub fn attempt<T>(run: impl FnOnce() -> helve::Result<T>) -> Result<T, MemberError> {
    catch(run)?.map_err(MemberError::Failed)
}

/// Runs a member that belongs to the extension's life, within `limits.hook_time`.
pub async fn member<T: Any>(
    extension: &str,
    routine: &Routine,
    input: impl Any + Send,
    limit: Duration,
) -> Result<T, MemberError> {
    member_for(Serving::Agent, extension, routine, input, TimeLimit::of_hooks(limit)).await
}

pub async fn member_for<T: Any>(
    serving: Serving,
    extension: &str,
    routine: &Routine,
    input: impl Any + Send,
    limit: TimeLimit,
) -> Result<T, MemberError> {
    let (run, input): (Arc<_>, Payload) = (routine.run.clone(), Box::new(input));
    let work = serving.during(async move { run(input).await });
    let work = apart(THREADS.of(extension), Code::of_routine(routine), work);
    limit.hold(work.instrument(span(extension))).await.map(unbox)
}

/// Tags log lines with the extension that writes them.
pub fn span(extension: &str) -> Span {
    tracing::info_span!("extension", name = extension)
}
