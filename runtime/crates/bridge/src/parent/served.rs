//! The tokens of the requests that a process is working on.

use std::collections::HashMap;
use std::sync::Arc;

use helve::Result;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::wire::context::Actor;

#[derive(Clone)]
pub(super) struct Served {
    pub(super) actor: Actor,
    /// Ends what was asked with its token.
    pub(super) over: CancellationToken,
}

#[derive(Clone, Default)]
pub(super) struct Tokens(Arc<Mutex<HashMap<String, Served>>>);

/// A token is good until this is dropped.
pub(super) struct Issued {
    pub(super) token: String,
    tokens: Tokens,
}

impl Drop for Issued {
    fn drop(&mut self) {
        let served = self.tokens.0.lock().remove(&self.token);
        if let Some(served) = served {
            served.over.cancel();
        }
    }
}

impl Tokens {
    pub(super) fn issue(&self, actor: Actor) -> Issued {
        let token = helve_core::ids::random_id(16);
        self.0.lock().insert(token.clone(), Served { actor, over: CancellationToken::new() });
        Issued { token, tokens: self.clone() }
    }

    /// `None` for a message that has no token.
    pub(super) fn of(&self, params: &Value) -> Result<Option<Served>> {
        let Some(token) = params.get("token").or(params.get("progressToken")) else { return Ok(None) };
        let served = token.as_str().and_then(|token| self.0.lock().get(token).cloned());
        Ok(Some(served.ok_or("that token is of no call that is under way")?))
    }
}
