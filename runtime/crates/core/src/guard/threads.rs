//! Threads for others' code. A thread can't be taken back, so each tool has a quota, and none can starve the rest.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};

use super::job_queue::JobQueue;
use super::panics::{Panic, catch};

/// The threads that one tool, or one extension's other members, may hold. Further work waits.
const QUOTA: usize = 256;

/// Quotas by name, each made when it is first needed.
#[derive(Default)]
pub struct ThreadQuotas(Mutex<HashMap<Box<str>, Arc<ThreadQuota>>>);

impl ThreadQuotas {
    pub fn of(&self, name: &str) -> Arc<ThreadQuota> {
        let mut quotas = self.0.lock();
        if let Some(quota) = quotas.get(name) {
            return quota.clone();
        }
        let quota = Arc::new(ThreadQuota {
            places: Arc::new(Semaphore::new(QUOTA)),
            stuck: Arc::new(()),
            jobs: JobQueue::default(),
        });
        quotas.insert(name.into(), quota.clone());
        quota
    }
}

pub struct ThreadQuota {
    places: Arc<Semaphore>,
    /// Cloned by each piece of work that goes on although nobody waits for it.
    stuck: Arc<()>,
    jobs: JobQueue,
}

enum Stage {
    Queued,
    Running,
    Stuck { _counted: Arc<()> },
    Over,
}

/// Notes that the work's result is no longer wanted.
struct Waiter<'a> {
    quota: &'a ThreadQuota,
    stage: Arc<Mutex<Stage>>,
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut stage = self.stage.lock();
        *stage = match *stage {
            Stage::Running => Stage::Stuck { _counted: self.quota.stuck.clone() },
            _ => Stage::Over,
        };
    }
}

impl ThreadQuota {
    /// How many threads are still held by work that was cancelled or ran out of time.
    pub fn stuck(&self) -> usize {
        Arc::strong_count(&self.stuck) - 1
    }

    /// Runs a function on another thread. If this is dropped before the function has started, it never does.
    pub(super) async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Panic> {
        let place = self.places.clone().acquire_owned().await;
        let stage = Arc::new(Mutex::new(Stage::Queued));
        let _waiter = Waiter { quota: self, stage: stage.clone() };
        let (sender, result) = oneshot::channel();
        self.jobs.push(Box::new(move || {
            if matches!(std::mem::replace(&mut *stage.lock(), Stage::Running), Stage::Queued) {
                let done = catch(work);
                *stage.lock() = Stage::Over;
                drop(place);
                let _ = sender.send(done);
            }
        }));
        result.await.unwrap_or_else(|_| Err(Panic("no thread could be started for it".into())))
    }
}
