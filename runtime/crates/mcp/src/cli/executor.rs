//! The tokio runtime of a server's command line.

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

#[derive(Clone, Copy)]
pub(super) enum Workers {
    /// Enough for one client, as tools run on other threads. More would only wake each other.
    One,
    #[cfg(feature = "http")]
    OnePerCore,
}

/// A runtime that a thread of its own drives, so that it can be stopped while the main thread is held up.
pub(super) struct Executor {
    handle: Handle,
    driver: Mutex<Option<Driver>>,
}

struct Driver {
    /// Takes the time that threads which are still at work get.
    stop: oneshot::Sender<Duration>,
    /// Is disconnected once the runtime has shut down.
    ended: mpsc::Receiver<()>,
}

impl Executor {
    pub(super) fn start(workers: Workers) -> io::Result<Self> {
        let mut builder = match workers {
            Workers::One => Builder::new_current_thread(),
            #[cfg(feature = "http")]
            Workers::OnePerCore => Builder::new_multi_thread(),
        };
        let runtime = builder.enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let (running, ended) = mpsc::channel();
        std::thread::Builder::new().name("executor".into()).spawn(move || {
            let _running = running;
            let wait = runtime.block_on(stopped).unwrap_or_default();
            runtime.shutdown_timeout(wait);
        })?;
        Ok(Self { handle, driver: Mutex::new(Some(Driver { stop, ended })) })
    }

    pub(super) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.handle.block_on(work)
    }

    /// Drops every task. A tool that blocks its thread can't be stopped, so the wait for it has a limit.
    pub(super) fn stop(&self, wait: Duration) {
        // Held throughout, so that another thread doesn't end the process in the middle.
        let mut driver = self.driver.lock();
        if let Some(Driver { stop, ended }) = driver.take() {
            let _ = stop.send(wait);
            let _ = ended.recv_timeout(wait + DROP_TIME);
        }
    }
}

/// How long the tasks of calls that were cut short get to be dropped, which kills the programs that they run.
pub(super) const DROP_TIME: Duration = Duration::from_secs(1);
