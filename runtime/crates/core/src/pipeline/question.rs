//! Puts a call to its approver, or stores it for later.

use helve::{Approval, Mode};
use serde_json::Value;

use super::approver::{Answer, ApprovalRequest, Reach};
use super::context::CallContext;
use super::judging::{Demand, Judged, computed_preview, diffs};
use super::pending::{HeldCall, NewPendingCall, PendingApprovals, PendingCall, hash_of};
use super::state::CallState;
use super::stop::{Refusal, Stop};
use crate::guard::{self, MemberError, TimeLimit};
use crate::redact::Redacted;
use crate::{Error, ids, text};

pub(super) async fn request(
    call: &CallState,
    judged: &Judged<'_>,
    demand: Demand,
    reach: Reach,
) -> Result<ApprovalRequest, Stop> {
    let (context, tool) = (call.context(), judged.tool);
    let mut sorted = Value::Object(judged.args.clone());
    // Redacted before the template shortens values, or half a secret could show.
    let shown = call.agent().linked.redactor.redact(sorted.clone());
    sorted.sort_all_objects();
    let computed = computed_preview(call, judged, judged.args).await?;
    let preview = match (computed, tool.approval().and_then(Approval::preview)) {
        (Some(computed), _) => computed,
        (None, Some(template)) => text::render_template(template, &for_template(&shown), tool.input_schema()),
        (None, None) => context.view().label(tool.name(), Some(tool), &for_template(&shown)),
    };
    Ok(ApprovalRequest {
        tool: tool.name().to_owned(),
        preview,
        args: shown.into_inner(),
        participant: context.caller().participant().to_owned(),
        session: context.conversation().map(|session| session.staging_id().to_owned()),
        is_owner_only: demand == Demand::Owner,
        args_hash: hash_of(&sorted),
        is_nested: context.parent().is_some(),
        is_node: call.held.is_some(),
        call: call.id_text().to_owned(),
        reach,
        diffs: diffs(call, judged).await?,
        reason: Default::default(),
    })
}

/// A template shows a default in place of `null`. Here the defaults are filled in, so a `null` is what will run.
fn for_template(args: &Value) -> Value {
    let fields = args.as_object().into_iter().flatten();
    fields.map(|(name, value)| (name.clone(), if value.is_null() { "".into() } else { value.clone() })).collect()
}

pub(super) async fn ask(call: &CallState, request: &ApprovalRequest) -> Result<Answer, Refusal> {
    if call.agent().options.assume_yes && !request.is_owner_only {
        return Ok(Answer::Once);
    }
    let Some(approver) = call.context().caller().approver() else { return Ok(Answer::Defer) };
    let limit = TimeLimit { time: call.agent().limits.approval_time, setting: "approval_time" };
    limit.hold(guard::catch_future(async { approver.decide(request).await })).await.map_err(|error| match error {
        MemberError::TimedOut(_) => Refusal::Unanswered,
        other => Refusal::ApproverFailed(other),
    })
}

/// Stores the call, and gives the id of its approval.
pub(super) async fn defer(call: &CallState, judged: &Judged<'_>, request: ApprovalRequest) -> Result<String, Refusal> {
    let can_wait = match call.context().conversation() {
        Some(session) => session.lasting_id().is_some(),
        // A record names its caller, and this one would be taken for the owner.
        None => call.held.is_some() && !call.context().caller().is_owners_namesake(),
    };
    if !can_wait {
        let advice = match judged.mode {
            _ if request.is_owner_only => {
                "Only the agent's owner can give it, at a terminal or for a session's pending call"
            }
            Mode::Autonomous => "Autonomous mode never asks; use `--mode guided --yes`",
            _ => "Run it where a person can answer, or pass `--yes`",
        };
        return Err(Refusal::NobodyToAsk { advice });
    }
    let id = ids::random_id(6);
    let pending = NewPendingCall {
        id: &id,
        tool: judged.tool,
        request,
        original: judged.hooked.original.as_ref().unwrap_or(judged.given),
        given: judged.given,
        defaults: judged.defaults,
        files: &judged.files,
        rights: call.context().stored_rights(),
        working_dir: call.working_folder(),
    };
    let record = pending.into_record(call.agent()).await.map_err(Refusal::NotStored)?;
    match &call.held {
        Some(slot) => *slot.lock() = Some(HeldCall(Box::new(record.into_inner()))),
        None => store(call.context(), call.id_text(), record).await.map_err(Refusal::NotStored)?,
    }
    Ok(id)
}

/// Makes a record a pending approval, for which the call with this id waits.
pub(super) async fn store(context: &CallContext, call: &str, record: Redacted<PendingCall>) -> Result<(), Error> {
    // The session hears of it first: an outcome that no session expects would never be told.
    if let Some(session) = context.conversation() {
        session.expect_outcome(record.id.clone()).await?;
    }
    PendingApprovals::of(context.agent()).put(&record).await?;
    if let Some(session) = context.conversation() {
        session.tell_of_approval(record.event(call));
    }
    Ok(())
}
