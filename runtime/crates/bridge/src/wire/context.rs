//! For whom a request is made.

use std::path::PathBuf;

use helve::__private::host_of_call;
use helve::{Args, Call, Identity, Session};
use serde::{Deserialize, Serialize};

/// Its key in a request's `_meta`.
pub(crate) const KEY: &str = "dev.helve/context";

/// The call and the session that a request serves. Either may be missing.
#[derive(Clone, Default)]
pub(crate) struct Actor {
    pub(crate) call: Option<Call>,
    pub(crate) session: Option<Session>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Context {
    pub(crate) token: String,
    participant: String,
    scopes: Vec<String>,
    all_scopes: bool,
    pub(crate) call: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) working_dir: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) mcp: Option<Client>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Client {
    pub(crate) name: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) meta: Args,
}

impl Actor {
    pub(crate) fn of_call(call: &Call) -> Self {
        Self { call: Some(call.clone()), session: call.session() }
    }

    pub(crate) fn of_session(session: &Session) -> Self {
        Self { call: None, session: Some(session.clone()) }
    }

    /// The call's if there is one, as that stops its clock for a question.
    pub(crate) fn host(&self) -> Option<std::sync::Arc<dyn helve::__private::ActorHost>> {
        match (&self.call, &self.session) {
            (Some(call), _) => Some(host_of_call(call)),
            (None, Some(session)) => Some(helve::__private::host_of_session(session)),
            (None, None) => None,
        }
    }
}

impl Context {
    pub(crate) fn of(actor: &Actor, token: String, working_dir: &std::path::Path) -> Option<Self> {
        let (host, call) = (actor.host()?, actor.call.as_ref());
        let identity = host.identity();
        let client = |request: helve::McpRequest| Client {
            name: request.client_name().map(String::from),
            version: request.client_version().map(String::from),
            meta: request.meta().clone(),
        };
        Some(Self {
            token,
            participant: identity.participant().to_owned(),
            scopes: identity.scopes().to_vec(),
            all_scopes: identity.__has_all_scopes(),
            call: call.map(|call| call.id().to_owned()),
            session: actor.session.as_ref().map(|session| session.id().to_owned()),
            working_dir: call.map_or(working_dir, Call::working_dir).to_string_lossy().into_owned().into(),
            mcp: call.and_then(Call::mcp_request).map(client),
        })
    }

    pub(crate) fn identity(&self) -> Identity {
        let identity = Identity::new(&self.participant).with_scopes(&self.scopes);
        if self.all_scopes { identity.__with_all_scopes() } else { identity }
    }
}
