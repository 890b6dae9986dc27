//! An instance's background tasks, which run in one process at a time and end with it.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use helve::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::folder::Folder;
use crate::guard;

/// How soon a process takes over from one that has exited.
const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Background {
    extension: Arc<str>,
    folder: Arc<Folder>,
    runtime: Handle,
    lock: OnceCell<Arc<File>>,
    /// Tasks spawned during `#[create]` wait for this, as the instance may yet fail to load.
    active: CancellationToken,
    ended: CancellationToken,
    tasks: TaskTracker,
}

impl Background {
    pub(super) fn new(extension: Arc<str>, folder: Arc<Folder>) -> Arc<Self> {
        let (active, ended) = (CancellationToken::new(), CancellationToken::new());
        let runtime = Handle::current();
        Arc::new(Self { extension, folder, runtime, lock: OnceCell::new(), active, ended, tasks: TaskTracker::new() })
    }

    pub(super) fn spawn(self: &Arc<Self>, task: BoxFuture<'static, ()>) {
        let this = self.clone();
        let work = async move {
            let run = async {
                this.active.cancelled().await;
                this.lock.get_or_init(|| this.win_lock()).await;
                if let Err(panic) = guard::catch_future(task).await {
                    tracing::error!("a background task panicked: {panic}");
                }
            };
            this.ended.run_until_cancelled(run).await;
        };
        self.tasks.spawn_on(work.instrument(guard::span(&self.extension)), &self.runtime);
    }

    async fn win_lock(&self) -> Arc<File> {
        let mut has_warned = false;
        loop {
            let (folder, name) = (self.folder.clone(), format!("{}.background", self.extension));
            // As one of the tasks, so that nothing is created in the folder once they have ended.
            let tried = self.tasks.spawn_blocking(move || folder.lock(&name)).await;
            match tried.unwrap_or_else(|lost| Err(lost.into())) {
                Ok(Some(lock)) => return lock,
                Err(error) if !has_warned => {
                    has_warned = true;
                    tracing::warn!("background tasks can't start: {error}");
                }
                _ => {}
            }
            tokio::time::sleep(RETRY).await;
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
