//! The parts that the agent has been told of, by the ids under which it asks for them.

use std::collections::HashMap;
use std::sync::Arc;

use helve::__private::Contributed;
use helve::Result;
use parking_lot::Mutex;
use serde_json::Value;

use crate::wire::parts;

#[derive(Default)]
pub(super) struct Table(Mutex<HashMap<String, Contributed>>);

impl Table {
    /// Gives the part as the agent is told it.
    pub(super) fn keep(&self, id: String, part: Contributed) -> Result<Value> {
        let mut data = parts::write(&part)?;
        data["id"] = id.as_str().into();
        self.put(id, part);
        Ok(data)
    }

    pub(super) fn put(&self, id: String, part: Contributed) {
        self.0.lock().insert(id, part);
    }

    pub(super) fn part(&self, id: &str) -> Result<Contributed> {
        Ok(self.0.lock().get(id).cloned().ok_or_else(|| format!("there is no part `{id}`"))?)
    }

    pub(super) fn item<T: Send + Sync + 'static>(&self, id: &str) -> Option<Arc<T>> {
        if let Ok(Contributed::Item(item)) = self.part(id) { item.downcast().ok() } else { None }
    }
}
