//! Turns a panic into an error.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;

thread_local! {
    /// A panic hook runs on the panicking thread and is told nothing else, so this can't be passed to it.
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// The message of a panic.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Panic(pub(super) String);

/// Whether a panic on this thread would now be caught and reported as an error.
pub fn is_guarded() -> bool {
    GUARDED.get()
}

pub fn catch<T>(run: impl FnOnce() -> T) -> Result<T, Panic> {
    let before = GUARDED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(run));
    GUARDED.set(before);
    result.map_err(|panic| Panic(message(&*panic)))
}

/// Like [`catch`], for a future.
pub async fn catch_future<T>(future: impl Future<Output = T>) -> Result<T, Panic> {
    let mut future = pin!(future);
    std::future::poll_fn(|cx| match catch(|| future.as_mut().poll(cx)) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    })
    .await
}

fn message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("no message").to_owned()
}
