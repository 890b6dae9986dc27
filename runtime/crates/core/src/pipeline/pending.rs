//! Calls that wait in the store for an answer from any process.
//!
//! `ID.json` waits. Renaming it to `ID.claimed` is the one atomic step, after which nobody else can
//! answer. `ID.outcome` then waits for the session's writer.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use helve::__private::CallHost;
use helve::{Mode, Output, ToolDefinition};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::context::{Approved, Run};
use super::{ApprovalRequest, CallState, Caller, Grants, Scope};
use crate::agent::AgentCore;
use crate::{Error, ErrorKind, ids, text};

const VERSION: u32 = 1;

/// How long after its expiry a claimed call counts as interrupted: a day, in milliseconds.
const ABANDONED: u64 = 24 * 60 * 60 * 1000;

/// A call that waits for approval. `approvals --json` prints these.
#[derive(Clone, Debug, Serialize)]
pub struct PendingApproval {
    id: String,
    tool: String,
    args: Value,
    preview: String,
    session: String,
    participant: String,
    owner_only: bool,
    /// Milliseconds since 1970.
    created: u64,
    expires: u64,
}

/// What is stored of it.
#[derive(Serialize, Deserialize)]
struct Frozen {
    version: u32,
    id: String,
    tool: String,
    args: Value,
    preview: String,
    session: String,
    participant: String,
    owner_only: bool,
    /// Milliseconds since 1970.
    created: u64,
    expires: u64,
    working_dir: PathBuf,
    /// What the model sent. The hooks run on it again, and must arrive at `args_hash`.
    original_args: Value,
    args_hash: String,
    tool_hash: String,
    rights: Rights,
}

/// What the caller was allowed, which also bounds any call that the approved one makes in turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Rights {
    mode: Mode,
    run: Option<Run>,
    tools: Vec<String>,
    read_only: bool,
    depth: usize,
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    version: u32,
    text: String,
}

impl PendingApproval {
    /// What `approve` and `deny` take.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The arguments that will run, with secrets redacted.
    pub fn args(&self) -> &Value {
        &self.args
    }

    /// What the call will do.
    pub fn preview(&self) -> &str {
        &self.preview
    }

    /// The session that made the call.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// That session's end user.
    pub fn participant(&self) -> &str {
        &self.participant
    }
}

impl Frozen {
    fn shown(self) -> PendingApproval {
        let Self { id, tool, args, preview, session, participant, owner_only, created, expires, .. } = self;
        PendingApproval { id, tool, args, preview, session, participant, owner_only, created, expires }
    }
}

pub(super) fn hash_of(value: &Value) -> String {
    ids::sha256_hex(value.to_string())
}

fn definition_hash(tool: &ToolDefinition) -> String {
    hash_of(&json!([tool.name(), tool.description(), tool.input_schema(), tool.is_read_only(), tool.is_destructive()]))
}

/// Reads a stored record, whose version is looked at before its shape.
pub(super) fn decode<T: DeserializeOwned>(key: &str, bytes: &[u8], version: u32) -> Result<T, String> {
    let damaged = |error: serde_json::Error| format!("{key} is damaged: {error}");
    let record: Value = serde_json::from_slice(bytes).map_err(damaged)?;
    if record["version"] != version {
        return Err(format!("{key} has version {}, and this program reads version {version}", record["version"]));
    }
    serde_json::from_value(record).map_err(damaged)
}

fn key(id: &str, stage: &str) -> String {
    format!("approvals/{id}.{stage}")
}

fn storage(why: impl std::fmt::Display) -> Error {
    ErrorKind::Storage.because(why)
}

/// An agent's pending approvals.
#[derive(Clone, Copy)]
pub struct PendingApprovals<'a>(pub &'a AgentCore);

impl PendingApprovals<'_> {
    pub(super) async fn put(
        self,
        id: &str,
        tool: &ToolDefinition,
        request: ApprovalRequest,
        original: &Value,
        args: &Value,
        call: &CallState,
    ) -> Result<(), String> {
        let Scope { caller, tools, .. } = &call.scope;
        let tools = tools.list().map(|tool| tool.name().to_owned()).collect();
        let rights = Rights {
            mode: call.scope.mode(),
            run: caller.run.clone(),
            tools,
            read_only: caller.read_only,
            depth: caller.depth,
        };
        let lifetime = tool.approval().and_then(|approval| approval.expires()).unwrap_or(self.0.limits.approval_time);
        let mut original_args = original.clone();
        self.0.linked.redactor.json(&mut original_args);
        if original_args != *original {
            return Err("its arguments hold a secret, and secrets are never stored with a call".into());
        }
        let pending = Frozen {
            version: VERSION,
            id: id.to_owned(),
            tool: request.tool,
            args: request.args,
            preview: request.preview,
            session: request.session.unwrap_or_default(),
            participant: request.participant,
            owner_only: request.is_owner_only,
            created: ids::now(),
            expires: ids::now().saturating_add(lifetime.as_millis().try_into().unwrap_or(u64::MAX)),
            working_dir: call.working_dir().to_owned(),
            rights,
            original_args,
            args_hash: hash_of(args),
            tool_hash: definition_hash(tool),
        };
        self.write(&key(id, "json"), &pending).await.map_err(|error| error.to_string())
    }

    async fn write(self, key: &str, record: &(impl Serialize + Sync)) -> io::Result<()> {
        self.0.store.put(key, serde_json::to_vec(record)?).await
    }

    async fn read<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, Error> {
        self.0
            .store
            .get(key)
            .await
            .map_err(storage)?
            .map(|bytes| decode(key, &bytes, VERSION).map_err(storage))
            .transpose()
    }

    fn is_visible(self, pending: &Frozen, participant: &str) -> bool {
        participant == self.0.options.owner || participant == pending.participant
    }

    pub async fn list(self, participant: &str) -> Result<Vec<PendingApproval>, Error> {
        let mut all: Vec<Frozen> = Vec::new();
        for key in self.0.store.keys("approvals/").await.map_err(storage)?.iter().filter(|key| key.ends_with(".json")) {
            all.extend(self.read(key).await.inspect_err(|why| tracing::warn!("{why}")).ok().flatten());
        }
        all.retain(|pending| self.is_visible(pending, participant) && pending.expires > ids::now());
        all.sort_by_key(|pending| pending.created);
        Ok(all.into_iter().map(Frozen::shown).collect())
    }

    async fn claim(self, id: &str, participant: &str) -> Result<Frozen, Error> {
        let gone = || {
            ErrorKind::Refused.because(format!(
                "there is no pending approval `{}`; it may have been answered already",
                text::printable(id)
            ))
        };
        let pending: Option<Frozen> = if ids::is_safe_id(id) { self.read(&key(id, "json")).await? } else { None };
        let pending =
            pending.filter(|pending| pending.id == id && self.is_visible(pending, participant)).ok_or_else(gone)?;
        if pending.owner_only && participant != self.0.options.owner {
            return Err(ErrorKind::Refused.because(format!("only the agent's owner may answer approval {id}")));
        }
        if !self.0.store.claim(&key(id, "json"), &key(id, "claimed")).await.map_err(storage)? {
            return Err(gone());
        }
        if pending.expires <= ids::now() {
            self.conclude(&pending, "expired, and the call did not run.").await?;
            return Err(ErrorKind::Refused.because(format!("approval {id} has expired")));
        }
        Ok(pending)
    }

    async fn conclude(self, pending: &Frozen, how: &str) -> Result<(), Error> {
        let text = format!("Approval {} for `{}` {how}", pending.id, pending.tool);
        self.write(&key(&pending.id, "outcome"), &Outcome { version: VERSION, text }).await.map_err(storage)?;
        self.0.store.remove(&key(&pending.id, "claimed")).await.map_err(storage)
    }

    pub async fn deny(self, id: &str, participant: &str) -> Result<(), Error> {
        self.conclude(&self.claim(id, participant).await?, "was denied, and the call did not run.").await
    }

    /// Claims the call, and takes it through the pipeline again with only the question left out.
    /// `mode` is the one that has been chosen in its session by now, if any.
    pub async fn approve(
        self,
        id: &str,
        participant: &str,
        caller: &Caller,
        mode: Option<Mode>,
    ) -> Result<Output, Error> {
        let pending = self.claim(id, participant).await?;
        let Rights { run, tools, read_only, depth, .. } = pending.rights.clone();
        self.0.connect_servers_for(&pending.tool).await;
        let approved = Approved {
            by_owner: participant == self.0.options.owner,
            args_hash: pending.args_hash.clone(),
            preview: pending.preview.clone(),
            working_dir: pending.working_dir.clone(),
            session: pending.session.clone(),
        };
        // Plan mode holds, whether it is the session's or this process's.
        let mode = Some(self.0.mode()).filter(|own| *own == Mode::Plan).or(mode).or(Some(pending.rights.mode));
        let (participant, approved) = (pending.participant.as_str().into(), Some(approved));
        let caller = Caller { participant, approved, run, mode, read_only, depth, ..caller.clone() };
        let mut scope = Scope::current(Arc::new(caller));
        scope.tools =
            Arc::new(scope.shaped_tools().__filtered(|entry| tools.iter().any(|name| name == entry.item().name())));
        let is_unchanged =
            scope.tools.get(&pending.tool).is_some_and(|tool| definition_hash(tool) == pending.tool_hash);
        let output = if !is_unchanged {
            super::refuse(
                &pending.tool,
                "the tool has changed or gone since the call was made, so the approval is void",
            )
        } else if Grants::of(self.0, &pending.participant).get(&pending.tool).await != Ok(Some(false)) {
            super::call(
                CallState::new(scope, None, None, None, false),
                &pending.tool,
                pending.original_args.clone().into(),
            )
            .await
        } else {
            super::refuse(&pending.tool, "the answer for this tool is \"never\"")
        };
        let verdict = if output.is_error() {
            "was given, but the call failed"
        } else {
            "was given, and the call ran. Its result"
        };
        let how = format!("{verdict}:\n{}", output.to_text());
        // The person must not take a failure to store the outcome for a call that didn't run.
        let untold =
            |why: Error| why.kind().because(format!("{why}\nIts session won't be told, but approval {id} {how}"));
        self.conclude(&pending, &how).await.map_err(untold)?;
        Ok(output)
    }

    /// How an approval ended, if it has. The record stays until [`discard`](Self::discard).
    pub async fn outcome(self, id: &str) -> Result<Option<String>, Error> {
        // Read in the order in which a record moves, so that one on the move is never missed.
        if let Some(pending) = self.read::<Frozen>(&key(id, "json")).await? {
            if pending.expires > ids::now() {
                return Ok(None);
            }
            let _expired = self.claim(id, &self.0.options.owner).await;
        }
        let claimed = self.read::<Frozen>(&key(id, "claimed")).await?;
        Ok(match (self.read::<Outcome>(&key(id, "outcome")).await?, claimed) {
            (Some(outcome), _) => Some(outcome.text),
            (None, Some(claimed)) if claimed.expires.saturating_add(ABANDONED) > ids::now() => None,
            (None, Some(claimed)) => {
                Some(format!("Approval {id} for `{}` was interrupted, effects unknown.", claimed.tool))
            }
            (None, None) => Some(format!("Approval {id} is no longer in the store, and its call will not run.")),
        })
    }

    pub async fn discard(self, id: &str) {
        for stage in ["json", "claimed", "outcome"] {
            if let Err(error) = self.0.store.remove(&key(id, stage)).await {
                tracing::warn!("approval {id} couldn't be removed: {error}");
            }
        }
    }
}
