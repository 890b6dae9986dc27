//! What is stored of a pending call and of how it ended. The fields' names are a format.

use std::path::{Path, PathBuf};

use helve::{Args, Diff, ToolDefinition};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::{SeenFile, look_at};
use super::held::PausedWorkflow;
use super::listed::PendingApproval;
use crate::agent::AgentCore;
use crate::event::Event;
use crate::pipeline::approver::ApprovalRequest;
use crate::pipeline::gates::NamedFile;
use crate::pipeline::records::Record;
use crate::pipeline::rights::StoredRights;
use crate::redact::{Redact, Redacted, Redactor};
use crate::{Error, ErrorKind, ids};

/// Version 2 added `defaults`, `files` and the rights' `scopes`. A program that doesn't know them must not run the call.
///
/// Version 3 added `workflows`, and only a call that has some is written as that. Its `session` may be empty.
#[derive(Serialize, Deserialize)]
pub struct PendingCall {
    version: u32,
    pub(in crate::pipeline) id: String,
    pub tool: String,
    args: Value,
    preview: String,
    pub session: String,
    pub participant: String,
    pub(super) owner_only: bool,
    /// Milliseconds since 1970.
    pub(super) created: u64,
    pub(super) expires: u64,
    working_dir: PathBuf,
    /// What the model sent. The hooks run on it again, and must arrive at `args_hash`.
    pub(in crate::pipeline) original_args: Value,
    args_hash: String,
    pub(in crate::pipeline) tool_hash: String,
    pub(in crate::pipeline) rights: StoredRights,
    /// The values that the tool's `#[arg(default)]`s had.
    #[serde(default)]
    defaults: Option<Args>,
    #[serde(default)]
    pub(in crate::pipeline) files: Vec<SeenFile>,
    /// Only to be shown, so a program that doesn't know them loses nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    diffs: Vec<Diff>,
    /// Those that go on once it has run, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::pipeline) workflows: Vec<PausedWorkflow>,
}

const VERSION_WITHOUT_WORKFLOWS: u32 = 2;

impl Record for PendingCall {
    const VERSION: u32 = 3;
}

impl Redact for PendingCall {
    /// The arguments that will run can't be redacted, so a call with a secret in them is never stored.
    fn redact(&mut self, redactor: &Redactor) {
        self.args.redact(redactor);
        self.preview.redact(redactor);
        self.diffs.redact(redactor);
    }
}

/// What a session is told when its approval has ended. Version 2 added `ended`, `approved` and `actions`.
#[derive(Serialize, Deserialize)]
pub struct ApprovalOutcome {
    version: u32,
    pub text: String,
    /// Milliseconds since 1970.
    #[serde(default)]
    pub ended: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    /// What the call did to a session that wasn't open where it ran, in the session's own terms.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Value>,
}

impl Record for ApprovalOutcome {
    const VERSION: u32 = 2;
}

impl Redact for ApprovalOutcome {
    /// The session has redacted the actions, as only it can tell their text from their markup.
    fn redact(&mut self, redactor: &Redactor) {
        self.text.redact(redactor);
    }
}

impl ApprovalOutcome {
    pub(super) fn new(text: String, approved: Option<bool>, actions: Vec<Value>) -> Self {
        Self { version: Self::VERSION, text, ended: ids::now(), approved, actions }
    }
}

/// What was approved while a call was pending, for the pipeline to hold the call to.
pub(in crate::pipeline) struct Approved {
    pub(in crate::pipeline) by_owner: bool,
    pub(in crate::pipeline) args_hash: String,
    pub(in crate::pipeline) preview: String,
    pub(in crate::pipeline) working_dir: PathBuf,
    pub(in crate::pipeline) defaults: Option<Args>,
}

impl PendingCall {
    pub(super) fn has_expired(&self) -> bool {
        self.expires <= ids::now()
    }

    pub(super) fn listed(self) -> PendingApproval {
        let Self { id, tool, args, preview, session, participant, owner_only, created, expires, diffs, .. } = self;
        let (workflow, node) = self.workflows.into_iter().next_back().map(|it| (it.name, it.node)).unzip();
        let working_dir = self.working_dir;
        PendingApproval {
            id,
            tool,
            args,
            preview,
            session,
            participant,
            owner_only,
            created,
            expires,
            diffs,
            workflow,
            node,
            working_dir,
        }
    }

    pub(super) fn add_workflow(&mut self, workflow: PausedWorkflow) {
        self.version = Self::VERSION;
        self.workflows.push(workflow);
    }

    /// What a session's listeners are told when the call with this id has come to wait for it.
    pub(in crate::pipeline) fn event(&self, call: &str) -> Event {
        Event::ApprovalPending {
            id: self.id.clone(),
            call: call.to_owned(),
            tool: self.tool.clone(),
            preview: self.preview.clone(),
            args: self.args.clone(),
            diffs: self.diffs.clone(),
        }
    }

    pub(in crate::pipeline) fn approved_by(&self, participant: &str, agent: &AgentCore) -> Approved {
        Approved {
            by_owner: participant == agent.options.owner,
            args_hash: self.args_hash.clone(),
            preview: self.preview.clone(),
            working_dir: self.working_dir.clone(),
            defaults: self.defaults.clone(),
        }
    }
}

/// A call that is about to become pending.
pub(in crate::pipeline) struct NewPendingCall<'a> {
    pub(in crate::pipeline) id: &'a str,
    pub(in crate::pipeline) tool: &'a ToolDefinition,
    pub(in crate::pipeline) request: ApprovalRequest,
    /// The arguments before the hooks.
    pub(in crate::pipeline) original: &'a Args,
    /// The arguments after them.
    pub(in crate::pipeline) given: &'a Args,
    pub(in crate::pipeline) defaults: &'a Args,
    pub(in crate::pipeline) files: &'a [NamedFile],
    pub(in crate::pipeline) rights: StoredRights,
    pub(in crate::pipeline) working_dir: &'a Path,
}

impl NewPendingCall<'_> {
    pub(in crate::pipeline) async fn into_record(self, agent: &AgentCore) -> Result<Redacted<PendingCall>, Error> {
        let redactor = &agent.linked.redactor;
        let kept_whole = json!([self.original, self.defaults]);
        if *redactor.redact(kept_whole.clone()) != kept_whole {
            return Err(
                ErrorKind::Refused.because("its arguments hold a secret, and secrets are never stored with a call")
            );
        }
        let files = look_at(self.files.to_vec()).await.map_err(|error| ErrorKind::Storage.caused_by(error))?;
        let lifetime =
            self.tool.approval().and_then(|approval| approval.expires()).unwrap_or(agent.limits.approval_time);
        let created = ids::now();
        Ok(redactor.redact(PendingCall {
            version: VERSION_WITHOUT_WORKFLOWS,
            id: self.id.to_owned(),
            tool: self.request.tool,
            args: self.request.args,
            preview: self.request.preview,
            session: self.request.session.unwrap_or_default(),
            participant: self.request.participant,
            owner_only: self.request.is_owner_only,
            created,
            expires: created.saturating_add(lifetime.as_millis().try_into().unwrap_or(u64::MAX)),
            working_dir: self.working_dir.to_owned(),
            original_args: self.original.clone().into(),
            args_hash: hash_of(self.given),
            tool_hash: definition_hash(self.tool),
            rights: self.rights,
            defaults: Some(self.defaults.clone()),
            files,
            diffs: self.request.diffs,
            workflows: Vec::new(),
        }))
    }
}

/// A digest of some JSON, which depends on the order of its keys.
pub(in crate::pipeline) fn hash_of(json: &impl Serialize) -> String {
    ids::sha256_hex(serde_json::to_vec(json).unwrap_or_default())
}

pub(in crate::pipeline) fn definition_hash(tool: &ToolDefinition) -> String {
    hash_of(&json!([tool.name(), tool.description(), tool.input_schema(), tool.is_read_only(), tool.is_destructive()]))
}
