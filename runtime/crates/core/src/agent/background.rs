//! An instance's background tasks, which run in one process at a time and end with it.

use std::fs::File;
use std::io::ErrorKind;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use helve::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::folder::Folder;
use crate::guard;
use crate::store::{Lease, Store};

/// How soon a process takes over from one that has exited.
const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Background {
    extension: Arc<str>,
    folder: Arc<Folder>,
    store: Arc<dyn Store>,
    runtime: Handle,
    right: Arc<Mutex<Option<Right>>>,
    /// Tasks spawned during `#[create]` wait for this, as the instance may yet fail to load.
    active: CancellationToken,
    ended: CancellationToken,
    tasks: TaskTracker,
}

/// What makes this process the one that runs the tasks.
enum Right {
    /// Among the processes that share the store.
    Leased(Box<dyn Lease>),
    /// Among those that share the folder.
    Locked { _lock: Arc<File> },
}

impl Right {
    fn is_lost(&self) -> bool {
        self.lost().now_or_never().is_some()
    }

    fn lost(&self) -> BoxFuture<'static, ()> {
        match self {
            Self::Leased(lease) => lease.lost(),
            Self::Locked { .. } => Box::pin(std::future::pending()),
        }
    }
}

impl Background {
    pub(super) fn new(extension: Arc<str>, folder: Arc<Folder>, store: Arc<dyn Store>) -> Arc<Self> {
        let (active, ended) = (CancellationToken::new(), CancellationToken::new());
        let (runtime, right, tasks) = (Handle::current(), Arc::default(), TaskTracker::new());
        Arc::new(Self { extension, folder, store, runtime, right, active, ended, tasks })
    }

    pub(super) fn spawn(self: &Arc<Self>, task: BoxFuture<'static, ()>) {
        let this = self.clone();
        let work = async move {
            this.ended.run_until_cancelled(this.run(task)).await;
        };
        self.tasks.spawn_on(work.instrument(guard::span(&self.extension)), &self.runtime);
    }

    /// A task can't be started twice, so while another process has the right it is left where it stands.
    async fn run(&self, task: BoxFuture<'static, ()>) {
        self.active.cancelled().await;
        let mut task = pin!(guard::catch_future(task));
        loop {
            let lost = self.take_turn().await;
            tokio::select! {
                biased;
                () = lost => {}
                ended = &mut task => {
                    if let Err(panic) = ended {
                        tracing::error!("a background task panicked: {panic}");
                    }
                    return;
                }
            }
        }
    }

    /// Waits for the right, and gives what resolves when it is lost.
    async fn take_turn(&self) -> BoxFuture<'static, ()> {
        let mut right = self.right.lock().await;
        right.take_if(|right| right.is_lost());
        if let Some(right) = &*right {
            return right.lost();
        }
        let won = self.win().await;
        if matches!(won, Right::Leased(_)) {
            // A process shares a lock among an extension's instances, but the next has to wait for a lease.
            let (right, ended, lost) = (self.right.clone(), self.ended.clone(), won.lost());
            self.tasks.spawn(async move {
                ended.run_until_cancelled(lost).await;
                right.lock().await.take_if(|right| ended.is_cancelled() || right.is_lost());
            });
        }
        right.insert(won).lost()
    }

    async fn win(&self) -> Right {
        let mut has_warned = false;
        loop {
            match self.try_to_win().await {
                Ok(Some(right)) => return right,
                Err(error) if !has_warned => {
                    has_warned = true;
                    tracing::warn!("background tasks can't start: {error}");
                }
                _ => {}
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    async fn try_to_win(&self) -> std::io::Result<Option<Right>> {
        let (folder, name) = (self.folder.clone(), format!("{}.background", self.extension));
        let leased = self.store.lease(&name).await;
        match leased {
            Ok(lease) => Ok(Some(Right::Leased(lease))),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                // As one of the tasks, so that nothing is created in the folder once they have ended.
                let lock = self.tasks.spawn_blocking(move || folder.lock(&name)).await??;
                Ok(lock.map(|lock| Right::Locked { _lock: lock }))
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn activate(&self) {
        self.active.cancel();
    }

    pub(super) fn end(&self) {
        self.ended.cancel();
        self.tasks.close();
    }

    pub(super) async fn ended(&self) {
        self.tasks.wait().await;
    }
}
