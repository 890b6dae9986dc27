//! What resources and templates share. Behind each is a read-only tool that nothing lists, which the pipeline calls.

use std::sync::Arc;

use crate::{Result, ToolDefinition};

/// No tool's name has a colon, so a hook or a grant can't mistake the one for the other.
pub(super) fn of(kind: &str, tool: ToolDefinition) -> Arc<ToolDefinition> {
    let name = format!("{kind}:{}", tool.name());
    // It is the person who asks for it, so interactive mode needn't ask them again.
    Arc::new(tool.with_name(name).with_read_only(true).with_concurrent(true).with_self_asking(true))
}

pub(super) fn check_parameters<'a>(
    item: &str,
    reader: &ToolDefinition,
    mut named: impl Iterator<Item = &'a str>,
) -> Result<()> {
    match named.find(|name| reader.input_schema()["properties"].get(name).is_none()) {
        Some(name) => Err(format!("`{item}` names `{name}`, which is none of its parameters").into()),
        None => Ok(()),
    }
}

/// For a type with the fields `reader` and `completions`.
macro_rules! reader_properties {
    () => {
        /// What it is.
        #[inline]
        pub fn description(&self) -> &str {
            self.reader.description()
        }

        /// Its name for people.
        #[inline]
        pub fn title(&self) -> Option<&str> {
            self.reader.title()
        }

        /// The scopes that a caller needs, all of them, to see it and to use it.
        #[inline]
        pub fn scopes(&self) -> &[String] {
            self.reader.scopes()
        }

        /// The JSON Schema of its arguments.
        #[inline]
        pub fn input_schema(&self) -> &Value {
            self.reader.input_schema()
        }

        /// Sets [`description`](Self::description).
        #[must_use]
        pub fn with_description(self, description: impl Into<String>) -> Self {
            self.edited(|reader| reader.with_description(description))
        }

        /// Sets [`title`](Self::title).
        #[must_use]
        pub fn with_title(self, title: impl Into<String>) -> Self {
            self.edited(|reader| reader.with_title(title))
        }

        /// Sets [`scopes`](Self::scopes).
        #[must_use]
        pub fn with_scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.edited(|reader| reader.with_scopes(scopes))
        }

        /// Replaces the agent's time limit.
        #[must_use]
        pub fn with_timeout(self, timeout: Duration) -> Self {
            self.edited(|reader| reader.with_timeout(timeout))
        }

        /// Suggests values for one parameter while a person types it.
        #[must_use]
        pub fn with_completion<F>(
            mut self,
            parameter: impl Into<String>,
            suggest: impl Fn(Completing) -> F + Send + Sync + 'static,
        ) -> Self
        where
            F: Future<Output = Result<Vec<String>>> + Send + 'static,
        {
            self.completions.add_closure(parameter.into(), suggest);
            self
        }

        fn edited(self, edit: impl FnOnce(ToolDefinition) -> ToolDefinition) -> Self {
            Self { reader: Arc::new(edit(Arc::unwrap_or_clone(self.reader))), ..self }
        }

        #[doc(hidden)]
        #[inline]
        pub fn __reader(&self) -> &Arc<ToolDefinition> {
            &self.reader
        }

        #[doc(hidden)]
        #[inline]
        pub fn __completions(&self) -> &Completions {
            &self.completions
        }
    };
}

pub(super) use reader_properties;
