//! Lets quick jobs share a thread, and never lets one wait for a slow one.
//!
//! Waking a thread costs several times as much as a quick call. So a thread that has run a job takes the next. While
//! any job is queued, one spare thread is on its way to the queue, in case the others never come back.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::runtime::{Handle, Id};
use tokio::sync::Semaphore;

/// Our part of tokio's blocking pool, whose usual 512 threads the store and the host need too.
static POOL_SHARE: Semaphore = Semaphore::const_new(320);

type Job = Box<dyn FnOnce() + Send>;

/// Runs each job on another thread of the runtime that it was given in. If no thread can be had, the job is dropped.
#[derive(Default)]
pub(super) struct JobQueue(Mutex<Option<Arc<RuntimeQueue>>>);

struct RuntimeQueue {
    runtime: Id,
    state: Mutex<QueueState>,
}

#[derive(Default)]
struct QueueState {
    jobs: VecDeque<Job>,
    has_spare: bool,
}

/// A thread that has been asked for and hasn't reached the queue yet.
struct Spare(Option<Arc<RuntimeQueue>>);

impl JobQueue {
    pub(super) fn push(&self, job: Job) {
        let runtime = Handle::current();
        let mut latest = self.0.lock();
        latest.take_if(|queue| queue.runtime != runtime.id());
        let new = || Arc::new(RuntimeQueue { runtime: runtime.id(), state: Mutex::default() });
        let queue = latest.get_or_insert_with(new).clone();
        drop(latest);

        let mut state = queue.state.lock();
        state.jobs.push_back(job);
        let had_spare = std::mem::replace(&mut state.has_spare, true);
        drop(state);
        if !had_spare {
            // The tasks that are ready add their jobs too, before a thread is woken for them all. The caller can't do
            // this waiting, as its own next poll may be a job of this queue.
            let spare = Spare(Some(queue));
            runtime.spawn(async move {
                tokio::task::yield_now().await;
                spare.start();
            });
        }
    }
}

impl Spare {
    fn start(self) {
        start_thread(move || self.work());
    }

    fn work(mut self) {
        let Some(queue) = self.0.take() else { return };
        let mut state = queue.state.lock();
        state.has_spare = false;
        while let Some(job) = state.jobs.pop_front() {
            let needs_spare = !state.jobs.is_empty() && !state.has_spare;
            state.has_spare |= needs_spare;
            drop(state);
            if needs_spare {
                Self(Some(queue.clone())).start();
            }
            job();
            state = queue.state.lock();
        }
    }
}

impl Drop for Spare {
    /// The thread never came, so the jobs that counted on it are dropped, which their waiters notice.
    fn drop(&mut self) {
        if let Some(queue) = self.0.take() {
            let abandoned = std::mem::take(&mut *queue.state.lock());
            drop(abandoned);
        }
    }
}

fn start_thread(work: impl FnOnce() + Send + 'static) {
    let runtime = Handle::current();
    if let Ok(share) = POOL_SHARE.try_acquire() {
        runtime.spawn_blocking(move || {
            let _share = share;
            work();
        });
        return;
    }
    let _ = std::thread::Builder::new().name("helve-tool".into()).spawn(move || {
        let _runtime = runtime.enter();
        work();
    });
}
