//! Runs code that we didn't write, so that its panic or hang is an error of its own.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use helve::__private::{Payload, Routine, unbox};
use tokio_util::task::AbortOnDropHandle;
use tracing::{Instrument, Span};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static AWAITED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would now be caught and reported as an error.
pub fn is_guarded() -> bool {
    GUARDED.get()
}

/// Whether this code is a tool or another member, for which the runtime is waiting.
pub fn is_awaited() -> bool {
    AWAITED.get()
}

/// Runs a function, and gives the message of its panic as the error.
pub fn catch<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    let before = GUARDED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(run));
    GUARDED.set(before);
    result.map_err(|panic| message(&*panic))
}

/// Like [`catch`], for a function with errors of its own.
pub fn attempt<T>(run: impl FnOnce() -> helve::Result<T>) -> Result<T, String> {
    flatten(catch(run))
}

/// Like [`catch`], for a future.
pub async fn catch_future<T>(future: impl Future<Output = T>) -> Result<T, String> {
    let mut future = pin!(future);
    std::future::poll_fn(|cx| settled(catch(|| future.as_mut().poll(cx)))).await
}

/// Like [`catch`], for code that the runtime is waiting for.
pub fn awaited<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    let before = AWAITED.replace(true);
    let result = catch(run);
    AWAITED.set(before);
    result
}

/// Polls a future that the runtime is waiting for. A panic ends it.
pub fn poll_awaited<T>(
    future: Pin<&mut (impl Future<Output = T> + ?Sized)>,
    cx: &mut Context<'_>,
) -> Poll<Result<T, String>> {
    settled(awaited(|| future.poll(cx)))
}

fn settled<T>(polled: Result<Poll<T>, String>) -> Poll<Result<T, String>> {
    match polled {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    }
}

/// Runs a future on a task of its own, or on the blocking pool if it wraps a plain `fn`.
pub fn apart<T: Send + 'static>(
    blocking: bool,
    future: impl Future<Output = T> + Send + 'static,
) -> AbortOnDropHandle<Result<T, String>> {
    let guarded = async move {
        let mut future = pin!(future);
        std::future::poll_fn(|cx| poll_awaited(future.as_mut(), cx)).await
    };
    let future = guarded.in_current_span();
    AbortOnDropHandle::new(if blocking {
        let finished = || future.now_or_never().unwrap_or_else(|| Err("a plain function tried to wait".into()));
        tokio::task::spawn_blocking(finished)
    } else {
        tokio::spawn(future)
    })
}

/// Runs a member of an extension within `limits.hook_time`.
pub async fn member<T: Any>(
    extension: &Arc<str>,
    routine: &Routine,
    input: impl Any + Send,
    limit: Duration,
) -> Result<T, String> {
    member_within(extension, routine, input, (limit, "hook_time")).await
}

/// Runs a member of an extension within a time, which is given with the name of its setting.
pub async fn member_within<T: Any>(
    extension: &Arc<str>,
    routine: &Routine,
    input: impl Any + Send,
    (limit, setting): (Duration, &str),
) -> Result<T, String> {
    let (run, input): (_, Payload) = (routine.run.clone(), Box::new(input));
    let task = span(extension).in_scope(|| apart(routine.blocking, async move { run(input).await }));
    match tokio::time::timeout(limit, task).await {
        Ok(finished) => flatten(finished.unwrap_or_else(|lost| Err(lost.to_string()))).map(unbox),
        Err(_) => Err(format!("it took longer than {} (`limits.{setting}`)", humantime::format_duration(limit))),
    }
}

/// Tags log lines with the extension that writes them.
pub fn span(extension: &str) -> Span {
    tracing::error_span!("extension", name = %extension)
}

fn flatten<T>(result: Result<helve::Result<T>, String>) -> Result<T, String> {
    result.map_err(|panic| format!("it panicked: {panic}"))?.map_err(|error| error.to_string())
}

fn message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("no message").to_owned()
}
