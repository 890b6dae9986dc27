//! Does a session's work one piece at a time, in the order in which it was asked for.
//!
//! It has a task only while there is work, so an idle session costs nothing and can simply be dropped.

use std::collections::VecDeque;
use std::sync::Arc;

use helve::BoxFuture;
use helve_core::guard;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{Error, ErrorKind};

/// What a session is doing.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Idle,
    /// Looking whether its approvals have been answered.
    Checking,
    Running,
    /// Making a call for the person, with no model.
    Calling,
    Compacting,
    Forking,
    Closing,
    Closed,
}

/// Hands a piece of work's result to whoever waits for it.
type Report = Box<dyn FnOnce() + Send>;

struct Job {
    phase: Phase,
    work: BoxFuture<'static, Report>,
}

#[derive(Default)]
struct Agenda {
    phase: Phase,
    /// Stops the work under way.
    cancel: Option<CancellationToken>,
    jobs: VecDeque<Job>,
    has_task: bool,
}

pub(super) struct Driver {
    agenda: Arc<Mutex<Agenda>>,
    /// Cancelled once closing is asked for, which may be before the work under way has ended.
    closing: CancellationToken,
    runtime: Handle,
}

impl Driver {
    pub(super) fn new() -> Self {
        Self { agenda: Arc::default(), closing: CancellationToken::new(), runtime: Handle::current() }
    }

    /// The caller's runtime, or for a thread outside any, the one that the session was opened on.
    pub(super) fn runtime(&self) -> Handle {
        Handle::try_current().unwrap_or_else(|_| self.runtime.clone())
    }

    pub(super) fn phase(&self) -> Phase {
        self.agenda.lock().phase
    }

    pub(super) fn closing(&self) -> &CancellationToken {
        &self.closing
    }

    /// Queues work at once. It is seen to its end whether or not the future is awaited.
    pub(super) fn submit<T, F>(&self, phase: Phase, work: F) -> impl Future<Output = Result<T, Error>> + use<T, F>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let (sender, result) = oneshot::channel();
        let work = async move {
            let ended = guard::catch_future(work).await.unwrap_or_else(|panic| Err(ErrorKind::Failed.caused_by(panic)));
            Box::new(move || drop(sender.send(ended))) as Report
        };
        let mut agenda = self.agenda.lock();
        agenda.jobs.push_back(Job { phase, work: Box::pin(work.in_current_span()) });
        if !agenda.has_task {
            agenda.has_task = true;
            let first = agenda.next();
            drop(agenda);
            self.runtime().spawn(DriverTask(Some(self.agenda.clone())).drive(first));
        }
        async { result.await.unwrap_or_else(|_| Err(ErrorKind::Cancelled.because("the runtime has shut down"))) }
    }

    /// Says how the work under way can be stopped.
    pub(super) fn stop_by(&self, cancel: &CancellationToken) {
        self.agenda.lock().cancel = Some(cancel.clone());
    }

    pub(super) fn cancel(&self) {
        let cancel = self.agenda.lock().cancel.clone();
        if let Some(cancel) = cancel {
            cancel.cancel();
        }
    }
}

impl Agenda {
    /// Moves on to the phase of the next job, and gives its work. Closed is for good.
    fn next(&mut self) -> Option<BoxFuture<'static, Report>> {
        let job = self.jobs.pop_front();
        self.phase = match self.phase {
            Phase::Closing | Phase::Closed => Phase::Closed,
            _ => job.as_ref().map_or(Phase::Idle, |job| job.phase),
        };
        self.cancel = None;
        self.has_task = job.is_some();
        job.map(|job| job.work)
    }
}

/// Holds the agenda until it has run out of work.
struct DriverTask(Option<Arc<Mutex<Agenda>>>);

impl DriverTask {
    async fn drive(mut self, mut next: Option<BoxFuture<'static, Report>>) {
        while let Some(work) = next {
            let report = work.await;
            next = self.0.as_ref().and_then(|agenda| agenda.lock().next());
            if next.is_none() {
                self.0 = None;
            }
            // Last, so that whoever waited finds the session idle, and holds the only reference to it.
            report();
        }
    }
}

impl Drop for DriverTask {
    /// With work left, the runtime is shutting down. Dropping that work tells those who wait for it.
    fn drop(&mut self) {
        if let Some(agenda) = self.0.take() {
            let mut agenda = agenda.lock();
            let abandoned = std::mem::take(&mut agenda.jobs);
            agenda.next();
            drop(agenda);
            drop(abandoned);
        }
    }
}
