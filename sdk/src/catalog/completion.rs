//! What is suggested while a person types an argument of a resource, a template or a command.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::__private::{Invocation, ToolFuture};
use crate::tools::Signature;
use crate::{Args, Call, Output, Result, ToolDefinition};

/// What a completion function is asked.
#[derive(Debug)]
pub struct Completing {
    typed: String,
    others: Args,
    call: Call,
}

impl Completing {
    properties! {
        /// The start of the argument, as far as it has been typed.
        text typed;
        /// The other arguments that the person has given by now, as text.
        value others: Args;
        /// The call, which tells who asks.
        value call: Call;
    }

    pub(crate) fn of(invocation: &Invocation) -> Self {
        let given = |name: &str| invocation.args().get(name);
        Self {
            typed: given("typed").and_then(Value::as_str).unwrap_or_default().to_owned(),
            others: given("others").and_then(Value::as_object).cloned().unwrap_or_default(),
            call: invocation.call.clone(),
        }
    }
}

/// Each is a tool of its own that nothing lists, so that it takes the pipeline.
#[derive(Clone, Default)]
pub struct Completions(Vec<(String, Arc<ToolDefinition>)>);

impl Completions {
    pub fn of(&self, parameter: &str) -> Option<&Arc<ToolDefinition>> {
        self.0.iter().rfind(|(name, _)| name == parameter).map(|(_, tool)| tool)
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn add(
        &mut self,
        parameter: String,
        is_blocking: bool,
        run: impl for<'a> Fn(&'a Invocation) -> ToolFuture<'a> + Send + Sync + 'static,
    ) {
        let signature = Signature::given(json!({ "type": "object" }));
        let mut tool = ToolDefinition::built(String::new(), String::new(), signature, run);
        tool.blocking = is_blocking;
        self.0.push((parameter, Arc::new(tool.with_read_only(true).with_concurrent(true).with_self_asking(true))));
    }

    pub(super) fn add_closure<F>(
        &mut self,
        parameter: String,
        suggest: impl Fn(Completing) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<Vec<String>>> + Send + 'static,
    {
        self.add(parameter, false, move |invocation| {
            let started = suggest(Completing::of(invocation));
            Box::pin(async move { Ok(started.await.map_or_else(Output::error, |values| Output::json(&values))) })
        });
    }
}
