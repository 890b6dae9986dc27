//! What stands for a function that is in the other process.

use std::sync::Arc;

use helve::{BoxFuture, Result};
use serde_json::Value;

use super::context::Actor;

pub(crate) trait Runner: Send + Sync {
    fn request(self: Arc<Self>, method: &'static str, params: Value, actor: Actor)
    -> BoxFuture<'static, Result<Value>>;
    /// For a plain function, which can't wait for a process to be started again.
    fn request_blocking(&self, method: &'static str, params: Value, actor: Actor) -> Result<Value>;
}

/// One part's functions.
#[derive(Clone)]
pub(crate) struct Code {
    runner: Option<Arc<dyn Runner>>,
    id: String,
}

const OUT_OF_REACH: &str = "this is only a description of something in another process; call it by its name";

impl Code {
    /// For a part that is only looked at.
    pub(crate) fn absent() -> Self {
        Self { runner: None, id: String::new() }
    }

    pub(crate) fn of(runner: Arc<dyn Runner>) -> Self {
        Self { runner: Some(runner), id: String::new() }
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.runner.is_none()
    }

    /// That of a part, which has its name for an id unless it gives one.
    pub(crate) fn for_part(&self, part: &Value) -> Self {
        let id = ["id", "name", "event"].iter().find_map(|key| part[key].as_str()).unwrap_or_default();
        Self { runner: self.runner.clone(), id: id.to_owned() }
    }

    pub(crate) fn run(
        &self,
        method: &'static str,
        mut params: Value,
        actor: Actor,
    ) -> BoxFuture<'static, Result<Value>> {
        params["id"] = self.id.as_str().into();
        match &self.runner {
            Some(runner) => runner.clone().request(method, params, actor),
            None => Box::pin(async { Err(OUT_OF_REACH.into()) }),
        }
    }

    pub(crate) fn run_blocking(&self, method: &'static str, mut params: Value, actor: Actor) -> Result<Value> {
        params["id"] = self.id.as_str().into();
        self.runner.as_ref().ok_or(OUT_OF_REACH)?.request_blocking(method, params, actor)
    }
}
