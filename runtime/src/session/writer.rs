//! The one writer of a session's log. Entries are taken at once, and saved in order on a task of the writer's own,
//! because a caller that was dropped halfway would leave it unknown what was written.

use std::io;
use std::sync::Arc;

use helve::BoxFuture;
use helve_core::guard;
use helve_core::redact::Redacted;
use helve_core::store::Journal;
use parking_lot::{Mutex, MutexGuard};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::log::{self, Entry};
use crate::{Error, ErrorKind, Reason};

type Waiter = oneshot::Sender<Result<(), Error>>;

pub(super) struct LogWriter(Arc<Mutex<Backlog>>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    /// The session isn't saved.
    Nowhere,
    Journal,
    /// Another process may have the log. Entries are held, to travel with an approval's outcome.
    Elsewhere,
    /// The log has been let go of. Entries are held in the same way, for an approved call that ends late.
    Released,
}

struct Backlog {
    session: String,
    destination: Destination,
    /// With the writing task while that appends.
    journal: Option<Box<dyn Journal>>,
    /// The length of the log after the last append that succeeded.
    saved_bytes: u64,
    /// Lines that are not yet in the store. After a failure they are still here for the next try.
    unwritten: Vec<u8>,
    held: Vec<Entry>,
    waiting: Vec<Waiter>,
    has_task: bool,
}

impl LogWriter {
    /// `unwritten` goes before the first entry: a header, or the end of an unended line.
    pub(super) fn to_journal(session: &str, journal: Box<dyn Journal>, saved_bytes: u64, unwritten: Vec<u8>) -> Self {
        let writer = Self::without_journal(session, Destination::Journal);
        let mut backlog = writer.0.lock();
        backlog.journal = Some(journal);
        backlog.saved_bytes = saved_bytes;
        backlog.unwritten = unwritten;
        drop(backlog);
        writer
    }

    pub(super) fn without_journal(session: &str, destination: Destination) -> Self {
        Self(Arc::new(Mutex::new(Backlog {
            session: session.to_owned(),
            destination,
            journal: None,
            saved_bytes: 0,
            unwritten: Vec::new(),
            held: Vec::new(),
            waiting: Vec::new(),
            has_task: false,
        })))
    }

    pub(super) fn destination(&self) -> Destination {
        self.0.lock().destination
    }

    pub(super) fn append(&self, entry: &Redacted<Entry>) {
        let mut backlog = self.0.lock();
        match backlog.destination {
            Destination::Nowhere => {}
            Destination::Journal => log::write_line(&mut backlog.unwritten, &**entry),
            Destination::Elsewhere | Destination::Released => backlog.held.push(Entry::clone(entry)),
        }
    }

    pub(super) fn take_held(&self) -> Vec<Entry> {
        std::mem::take(&mut self.0.lock().held)
    }

    /// Starts saving what has been appended. A failure that nobody awaits is logged.
    pub(super) fn flush(&self, runtime: &Handle) -> impl Future<Output = Result<(), Error>> + use<> {
        let (sender, saved) = oneshot::channel();
        let backlog = self.0.lock();
        let has_work = backlog.has_task || !backlog.unwritten.is_empty();
        if backlog.destination == Destination::Released && !backlog.held.is_empty() {
            let closed = backlog.failure(io::Error::other("it is closed")).with_reason(Reason::Closed);
            report(vec![sender], &Err(closed));
        } else if has_work {
            self.ask_for_write(backlog, sender, runtime);
        } else {
            report(vec![sender], &Ok(()));
        }
        async { saved.await.unwrap_or_else(|_| Err(ErrorKind::Storage.because("the runtime has shut down"))) }
    }

    pub(super) fn saved_bytes(&self) -> u64 {
        self.0.lock().saved_bytes
    }

    /// What resolves if the store gives the log to another writer.
    pub(super) fn lost(&self) -> Option<BoxFuture<'static, ()>> {
        self.0.lock().journal.as_ref()?.lost()
    }

    /// For after [`finish`](Self::finish).
    pub(super) fn take_journal(&self) -> Option<Box<dyn Journal>> {
        self.0.lock().journal.take()
    }

    /// Saves what is left. Whether or not that works, nothing more is written.
    pub(super) async fn finish(&self, runtime: &Handle) -> Result<(), Error> {
        let (sender, saved) = oneshot::channel();
        {
            let mut backlog = self.0.lock();
            if backlog.destination != Destination::Journal {
                return Ok(());
            }
            backlog.destination = Destination::Released;
            self.ask_for_write(backlog, sender, runtime);
        }
        saved.await.unwrap_or(Ok(()))
    }

    fn ask_for_write(&self, mut backlog: MutexGuard<'_, Backlog>, waiter: Waiter, runtime: &Handle) {
        backlog.waiting.push(waiter);
        let needs_task = !std::mem::replace(&mut backlog.has_task, true);
        drop(backlog);
        if needs_task {
            runtime.spawn(write(self.0.clone()));
        }
    }
}

impl Backlog {
    fn failure(&self, error: io::Error) -> Error {
        ErrorKind::Storage.because(format!("session `{}` couldn't be saved: {error}", self.session)).with_source(error)
    }
}

/// Everything is let go of before the last report, so that whoever waited can drop the session or close it, and open
/// its log again at once.
async fn write(shared: Arc<Mutex<Backlog>>) {
    loop {
        let (mut journal, offset, lines, waiting, is_last) = {
            let mut backlog = shared.lock();
            let is_last = backlog.destination == Destination::Released;
            let waiting = std::mem::take(&mut backlog.waiting);
            (backlog.journal.take(), backlog.saved_bytes, backlog.unwritten.clone(), waiting, is_last)
        };
        let length = lines.len();
        let appended = match journal.as_mut().filter(|_| length > 0) {
            Some(journal) => {
                let appended = guard::catch_future(async { journal.append_at(offset, lines).await }).await;
                appended.unwrap_or_else(|panic| Err(io::Error::other(panic)))
            }
            None => Ok(()),
        };
        let mut backlog = shared.lock();
        backlog.journal = journal;
        if appended.is_ok() {
            backlog.saved_bytes += length as u64;
        }
        if appended.is_ok() || is_last {
            backlog.unwritten = backlog.unwritten.split_off(length);
        }
        let saved = appended.map_err(|error| backlog.failure(error));
        let goes_on = !backlog.waiting.is_empty();
        backlog.has_task = goes_on;
        drop(backlog);
        if !goes_on {
            drop(shared);
            return report(waiting, &saved);
        }
        report(waiting, &saved);
    }
}

fn report(waiting: Vec<Waiter>, saved: &Result<(), Error>) {
    for waiter in waiting {
        if let Err(Err(unheard)) = waiter.send(saved.clone()) {
            tracing::warn!("{unheard}");
        }
    }
}
