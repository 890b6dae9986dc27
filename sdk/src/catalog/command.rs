use std::sync::Arc;

use super::{Completing, Completions};
use crate::__private::{CommandInput, Payload, Routine, ToolValue, unbox};
use crate::{Result, Session, ToolDefinition};

/// A slash command. [`#[command]`](crate::command) makes one from a function.
///
/// The person types it, so it passes no gate, and the model sees nothing of it.
///
/// ```
/// use helve::catalog::Command;
///
/// let rename = Command::new("rename", "Names this conversation.", |name, session| async move {
///     session.set_name(name);
///     Ok("Renamed.")
/// });
/// let contribution = helve::Contribution::new().item(rename);
/// ```
#[derive(Clone)]
pub struct Command {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) routine: Routine,
    /// Its text is its one parameter, which has no name.
    pub(crate) completions: Completions,
}

opaque_debug!(Command, name);

impl Command {
    /// A command that receives the text after its name, and returns what a tool may.
    pub fn new<R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        run: impl Fn(String, Session) -> F + Send + Sync + 'static,
    ) -> Self
    where
        R: ToolValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let routine = Routine {
            blocking: false,
            run: Arc::new(move |input| {
                let CommandInput { text, session } = unbox(input);
                let answer = run(text, session);
                Box::pin(async move { Ok(Box::new(answer.await?.into_output()) as Payload) })
            }),
        };
        Self { name: name.into(), description: description.into(), routine, completions: Completions::default() }
    }

    /// Suggests the text after its name while the person types that.
    #[must_use]
    pub fn with_completion<F>(mut self, suggest: impl Fn(Completing) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<String>>> + Send + 'static,
    {
        self.completions.add_closure(String::new(), suggest);
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn __completion(&self) -> Option<&Arc<ToolDefinition>> {
        self.completions.of("")
    }

    properties! {
        /// Its name, without the slash.
        text name;
        /// What `/help` says of it.
        text description / with_description;
    }

    #[doc(hidden)]
    #[inline]
    pub fn __routine(&self) -> &Routine {
        &self.routine
    }
}
