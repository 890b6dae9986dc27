use std::any::TypeId;
use std::sync::Arc;

use crate::__private::{HookSpec, Payload, Routine, unbox};
use crate::Result;
use crate::events::Event;

/// A hook built at run time, for [`Contribution::hook`](crate::Contribution::hook).
///
/// ```
/// use helve::{Hook, events::BeforeTool};
///
/// let hook = Hook::new(|mut event: BeforeTool| async move {
///     event.require_approval();
///     Ok(event)
/// })
/// .for_tools("deploy_*");
/// ```
#[derive(Clone)]
pub struct Hook(pub(crate) HookSpec);

opaque_debug!(Hook);

impl Hook {
    /// A hook that receives the event and gives it back, edited or not.
    pub fn new<E, F>(run: impl Fn(E) -> F + Send + Sync + 'static) -> Self
    where
        E: Event,
        F: Future<Output = Result<E>> + Send + 'static,
    {
        let routine = Routine {
            blocking: false,
            run: Arc::new(move |event| {
                let edited = run(unbox(event));
                Box::pin(async move { Ok(Box::new(edited.await?) as Payload) })
            }),
        };
        Self(HookSpec { event: TypeId::of::<E>(), tools: None, is_guard: false, routine })
    }

    /// Narrows a tool event to the names that match. `*` stands for any text.
    #[must_use]
    pub fn for_tools(mut self, pattern: impl Into<String>) -> Self {
        self.0.tools = Some(pattern.into());
        self
    }

    /// Makes it a guard: if it fails, what its event is part of doesn't go on.
    ///
    /// Unlike a `#[hook(guard)]` it has no stand-in while its extension is inactive, as nothing is known of it then.
    #[inline]
    #[must_use]
    pub fn guard(mut self) -> Self {
        self.0.is_guard = true;
        self
    }
}
