//! Runs others' code away from the runtime's workers.
//!
//! Those also drive timers, signals and connections. An `async fn` that blocked one could hold up its own time limit,
//! so each poll of it happens on another thread. While it waits, it holds none.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use helve::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::panics::Panic;
use super::threads::ThreadQuota;

/// What a future wraps.
#[derive(Clone, Copy)]
pub enum Code {
    /// A plain `fn`, which is done at the first poll and may itself wait for a future with `block_on`.
    Blocking,
    Async,
}

impl Code {
    pub fn of_routine(routine: &helve::__private::Routine) -> Self {
        if routine.blocking { Self::Blocking } else { Self::Async }
    }

    pub fn of_tool(tool: &helve::ToolDefinition) -> Self {
        if tool.__is_blocking() { Self::Blocking } else { Self::Async }
    }
}

/// Runs a future to its end. Dropping this drops the future, as soon as no poll of it is under way.
pub async fn apart<T: Send + 'static>(
    quota: Arc<ThreadQuota>,
    code: Code,
    future: impl Future<Output = T> + Send + 'static,
) -> Result<T, Panic> {
    let work = Work { future: Box::pin(future.in_current_span()), code, woken: Arc::default() };
    match quota.run(|| work.poll()).await? {
        Step::Done(value) => Ok(value),
        // On a task of its own, so that it goes on while its caller attends to something else.
        Step::Waiting(work) => match AbortOnDropHandle::new(tokio::spawn(work.finish(quota))).await {
            Ok(finished) => finished,
            Err(lost) => Err(Panic(lost.to_string())),
        },
    }
}

struct Work<T> {
    future: BoxFuture<'static, T>,
    code: Code,
    woken: Arc<Woken>,
}

enum Step<T> {
    Done(T),
    Waiting(Work<T>),
}

#[derive(Default)]
struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl<T: Send + 'static> Work<T> {
    fn poll(mut self) -> Step<T> {
        let waker = Waker::from(self.woken.clone());
        let mut poll = || self.future.as_mut().poll(&mut Context::from_waker(&waker));
        let polled = match self.code {
            Code::Blocking => poll(),
            // This gives it tokio's budget, without which a loop over a busy channel or socket would never yield.
            Code::Async => Handle::current().block_on(async { poll() }),
        };
        match polled {
            Poll::Ready(value) => Step::Done(value),
            Poll::Pending => Step::Waiting(self),
        }
    }

    async fn finish(mut self, quota: Arc<ThreadQuota>) -> Result<T, Panic> {
        loop {
            self.woken.0.notified().await;
            match quota.run(|| self.poll()).await? {
                Step::Done(value) => return Ok(value),
                Step::Waiting(work) => self = work,
            }
        }
    }
}
