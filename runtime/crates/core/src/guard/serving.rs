//! Whom the code that is running now works for.
//!
//! An extension's `Handle` is made once and used from everywhere, so it can't be given the caller. It asks here.

use std::sync::Arc;

use helve::__private::ActorHost;

tokio::task_local! {
    static SERVING: Serving;
}

/// What is waiting for a tool or another member.
#[derive(Clone)]
pub enum Serving {
    /// The agent itself, as for `#[create]`.
    Agent,
    /// A call or a session.
    Actor(Arc<dyn ActorHost>),
}

impl Serving {
    /// `None` in code that nothing of ours waits for, such as a background task.
    pub fn current() -> Option<Self> {
        SERVING.try_with(Self::clone).ok()
    }

    pub fn during<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        SERVING.scope(self, work)
    }

    /// Like [`during`](Self::during), for work that doesn't wait.
    pub(crate) fn within<T>(self, work: impl FnOnce() -> T) -> T {
        SERVING.sync_scope(self, work)
    }
}
