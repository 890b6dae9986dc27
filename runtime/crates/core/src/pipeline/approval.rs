//! Decides whether a call needs approval, and gets it with at most one question.

use helve::__private::{BadArgument, JudgedCall};
use helve::{Approval, Args, Decision, Mode, ToolDefinition};
use serde_json::Value;
use tracing::Instrument;

use super::approver::{Answer, ApprovalRequest};
use super::defaults;
use super::gates::NamedFile;
use super::grants::{Grants, Standing};
use super::hooks::Hooked;
use super::pending::{Approved, NewPendingCall, PendingApprovals, hash_of};
use super::spans::approval_span;
use super::state::CallState;
use super::stop::{Refusal, Stop};
use crate::event::Event;
use crate::guard::{self, Code, MemberError, Serving, TimeLimit};
use crate::{ids, text};

/// A call that has passed every other gate.
pub(super) struct Judged<'a> {
    pub(super) tool: &'a ToolDefinition,
    pub(super) mode: Mode,
    /// The arguments as the hooks left them.
    pub(super) given: &'a Args,
    /// The same with their defaults, as they will run.
    pub(super) args: &'a Args,
    pub(super) defaults: &'a Args,
    pub(super) files: Vec<NamedFile>,
    pub(super) hooked: Hooked,
}

/// What the tool itself says of one call.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    None,
    Anyone,
    Owner,
}

/// Whether there is anything to decide, if no hook demands approval.
pub(super) fn may_apply(call: &CallState, tool: &ToolDefinition, mode: Mode) -> bool {
    let is_declared = tool.approval().is_some() || tool.is_destructive();
    is_declared || asks_for_all(tool, mode) || call.context().approved().is_some()
}

/// A tool that asks by itself is spared interactive mode's question, but not the one that it declares.
fn asks_for_all(tool: &ToolDefinition, mode: Mode) -> bool {
    mode == Mode::Interactive && !tool.is_self_asking()
}

pub(super) async fn obtain(call: &CallState, judged: &Judged<'_>) -> Result<(), Stop> {
    let (context, tool, name) = (call.context(), judged.tool, judged.tool.name());
    let demand = demand(call, judged).await?;
    if let Some(approved) = context.approved() {
        return still_holds(call, judged, approved, demand).await;
    }
    if demand == Demand::None && !judged.hooked.demands_approval && !asks_for_all(tool, judged.mode) {
        return Ok(());
    }
    let _waiting = call.wait_for_person();
    let _asking = match context.conversation() {
        Some(session) => Some(session.order().turn_to_ask().await),
        None => None,
    };
    let grants = Grants::of_caller(context.caller());
    let standing = grants.get(name).await.map_err(Refusal::GrantUnreadable)?;
    if standing == Some(Standing::Never) {
        return Err(Refusal::Never { tool: name.to_owned() }.into());
    }
    let may_answer = demand != Demand::Owner || context.caller().is_owner();
    let is_granted = standing.is_some() || context.conversation().is_some_and(|session| session.is_granted(name));
    if is_granted && may_answer && !judged.hooked.demands_approval {
        return Ok(());
    }
    let request = request(call, judged, demand).await?;
    let can_ask = may_answer && judged.mode != Mode::Autonomous;
    let span = approval_span(name);
    let answer = if can_ask { ask(call, &request).instrument(span.clone()).await? } else { Answer::Defer };
    span.record("helve.approval.answer", format!("{answer:?}").to_lowercase());
    match answer {
        Answer::Once => {}
        Answer::Session => {
            if let Some(session) = context.conversation() {
                session.grant(name);
            }
        }
        Answer::Always => grants.set(name, Standing::Always).await.map_err(Refusal::GrantNotStored)?,
        Answer::No => return Err(Refusal::Denied.into()),
        Answer::Never => {
            grants.set(name, Standing::Never).await.map_err(Refusal::GrantNotStored)?;
            return Err(Refusal::Denied.into());
        }
        Answer::Defer => {
            let approval = defer(call, judged, request).await?;
            span.record("helve.approval.id", &approval);
            return Err(Stop::Pending { approval });
        }
    }
    Ok(())
}

async fn demand(call: &CallState, judged: &Judged<'_>) -> Result<Demand, Stop> {
    let tool = judged.tool;
    let Some(approval) = tool.approval() else {
        return Ok(if tool.is_destructive() { Demand::Anyone } else { Demand::None });
    };
    match judge(call, judged, judged.args, Approval::__decide).await?.unwrap_or(Decision::Ask) {
        Decision::Block(reason) => Err(Refusal::BlockedByFilter(reason).into()),
        Decision::Run => Ok(Demand::None),
        _ if approval.is_owner_only() => Ok(Demand::Owner),
        _ => Ok(Demand::Anyone),
    }
}

/// Whether what was approved earlier is what would run now.
async fn still_holds(call: &CallState, judged: &Judged<'_>, approved: &Approved, demand: Demand) -> Result<(), Stop> {
    if demand == Demand::Owner && !approved.by_owner {
        return Err(Refusal::NowOwnerOnly.into());
    }
    if approved.args_hash != hash_of(judged.given) {
        return Err(Refusal::ArgumentsChanged.into());
    }
    // A record of version 1 has the preview of the arguments without their defaults.
    let previewed = if approved.defaults.is_some() { judged.args } else { judged.given };
    match computed_preview(call, judged, previewed).await? {
        Some(now) if now != approved.preview => Err(Refusal::PreviewChanged(now).into()),
        _ => Ok(()),
    }
}

/// Runs one of the tool's own judgements, which are plain functions, within the time of a hook.
async fn judge<T: Send + 'static>(
    call: &CallState,
    judged: &Judged<'_>,
    shown: &Args,
    judge: fn(&Approval, JudgedCall) -> helve::Result<T>,
) -> Result<Option<T>, Stop> {
    let tool = judged.tool;
    let Some(approval) = tool.approval().filter(|approval| approval.__has_judges()).cloned() else { return Ok(None) };
    let mut passed = judged.given.clone();
    defaults::apply(judged.defaults, &mut passed);
    let asked = JudgedCall { shown: shown.clone(), passed, call: call.handle() };
    let work = Serving::Actor(call.shared()).during(async move { judge(&approval, asked) });
    let work = guard::apart(call.threads_for(tool)?, Code::Blocking, work);
    TimeLimit::of_hooks(call.agent().limits.hook_time).hold(work).await.map(Some).map_err(judge_failed)
}

/// An argument that its type refuses is the caller's mistake, as it would be if the tool had met it first.
fn judge_failed(error: MemberError) -> Stop {
    if let MemberError::Failed(failure) = &error
        && let Some(bad) = failure.downcast_ref::<BadArgument>()
    {
        return Stop::bad_arguments(format_args!("Invalid argument {bad}"));
    }
    Refusal::JudgeFailed(error).into()
}

/// The tool's own account of a call, which may depend on more than the arguments.
async fn computed_preview(call: &CallState, judged: &Judged<'_>, shown: &Args) -> Result<Option<String>, Stop> {
    let computed = judge(call, judged, shown, |approval, asked| approval.__describe(asked).transpose()).await?;
    Ok(computed.flatten().map(|computed| text::printable(&call.agent().linked.redactor.redact(computed)).into_owned()))
}

async fn request(call: &CallState, judged: &Judged<'_>, demand: Demand) -> Result<ApprovalRequest, Stop> {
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
    })
}

/// A template shows a default in place of `null`. Here the defaults are filled in, so a `null` is what will run.
fn for_template(args: &Value) -> Value {
    let fields = args.as_object().into_iter().flatten();
    fields.map(|(name, value)| (name.clone(), if value.is_null() { "".into() } else { value.clone() })).collect()
}

async fn ask(call: &CallState, request: &ApprovalRequest) -> Result<Answer, Refusal> {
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
async fn defer(call: &CallState, judged: &Judged<'_>, request: ApprovalRequest) -> Result<String, Refusal> {
    let Some(session) = call.context().conversation().filter(|session| session.lasting_id().is_some()) else {
        let advice = match judged.mode {
            _ if request.is_owner_only => {
                "Only the agent's owner can give it, at a terminal or for a session's pending call"
            }
            Mode::Autonomous => "Autonomous mode never asks; use `--mode guided --yes`",
            _ => "Run it where a person can answer, or pass `--yes`",
        };
        return Err(Refusal::NobodyToAsk { advice });
    };
    let id = ids::random_id(6);
    let (tool, preview, args) = (request.tool.clone(), request.preview.clone(), request.args.clone());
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
    // The session hears of it first: an outcome that no session expects would never be told.
    session.expect_outcome(id.clone()).await.map_err(Refusal::NotStored)?;
    PendingApprovals::of(call.agent()).put(&record).await.map_err(Refusal::NotStored)?;
    session.tell_of_approval(Event::ApprovalPending {
        id: id.clone(),
        call: call.id_text().into(),
        tool,
        preview,
        args,
    });
    Ok(id)
}
