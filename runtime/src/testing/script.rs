//! A model for tests.

use std::collections::VecDeque;
use std::sync::Arc;

use helve::BoxFuture;
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request, ToolCall};
use parking_lot::Mutex;
use serde_json::Value;

/// A model that gives the replies written for it, in order. Clones share their place in the script.
///
/// Keep a clone to see what the model was sent:
///
/// ```
/// # use helve_runtime::testing::{Script, TestAgent};
/// # #[tokio::main] async fn main() {
/// let model = Script::new().say("Hello.");
/// let agent = TestAgent::builder().model(model.clone()).start().await;
/// assert_eq!(agent.run("Hi!").await.reply(), "Hello.");
/// assert_eq!(model.requests().len(), 1);
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Script(Arc<Mutex<Played>>);

#[derive(Debug, Default)]
struct Played {
    replies: VecDeque<Result<Reply, ProviderError>>,
    requests: Vec<Request>,
}

impl Script {
    /// A script with no replies yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a reply of text.
    pub fn say(self, text: impl Into<String>) -> Self {
        self.reply(Reply::new([Part::Text(text.into())]))
    }

    /// Adds a reply that calls a tool.
    pub fn call(self, tool: &str, args: Value) -> Self {
        self.calls([(tool, args)])
    }

    /// Adds a reply that calls several tools.
    pub fn calls<'a>(self, calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        self.reply(Reply::new(
            calls.into_iter().map(|(tool, args)| Part::Call(ToolCall::new("", tool, args.to_string()))),
        ))
    }

    /// Adds any reply.
    pub fn reply(self, reply: Reply) -> Self {
        self.0.lock().replies.push_back(Ok(reply));
        self
    }

    /// Adds an attempt that fails.
    pub fn fail(self, error: ProviderError) -> Self {
        self.0.lock().replies.push_back(Err(error));
        self
    }

    /// The requests that it has received.
    pub fn requests(&self) -> Vec<Request> {
        self.0.lock().requests.clone()
    }
}

impl Provider for Script {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(async move {
            let next = {
                let mut played = self.0.lock();
                played.requests.push(request.clone());
                played.replies.pop_front()
            };
            let reply = next.unwrap_or_else(|| Err(ProviderError::fatal("the script has no more replies")))?;
            for part in reply.parts() {
                if let Part::Text(text) = part {
                    stream(Delta::Text(text));
                }
            }
            Ok(reply)
        })
    }
}
