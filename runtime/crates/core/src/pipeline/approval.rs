//! Decides whether a call needs approval, and gets it with at most one question.

use std::sync::Arc;

use helve::{Approval, Args, Decision, Failure, Mode, ToolDefinition};
use serde_json::Value;

use super::grants::Grants;
use super::hooks::Hooked;
use super::pending::{PendingApprovals, hash_of};
use super::{Answer, ApprovalRequest, CallState, Stop, refuse, stop};
use crate::{guard, ids, text};

/// Whether there is anything to decide.
pub(super) fn applies(call: &CallState, tool: &ToolDefinition, mode: Mode, hooked: &Hooked) -> bool {
    let is_declared = tool.approval().is_some() || tool.is_destructive();
    is_declared || hooked.demands_approval || asks_for_all(tool, mode) || call.scope.caller.approved.is_some()
}

fn asks_for_all(tool: &ToolDefinition, mode: Mode) -> bool {
    mode == Mode::Interactive && !tool.is_self_asking()
}

pub(super) async fn obtain(
    call: &CallState,
    tool: &Arc<ToolDefinition>,
    mode: Mode,
    args: &Value,
    hooked: Hooked,
) -> Result<(), Stop> {
    let (caller, name) = (&call.scope.caller, tool.name());
    let tool_asks = match judge(call, tool, args, Approval::__decide).await? {
        Some(Decision::Block(reason)) => return Err(refuse(name, reason)),
        Some(decision) => decision != Decision::Run,
        None => tool.is_destructive(),
    };
    let is_owner_only = tool_asks && tool.approval().is_some_and(Approval::is_owner_only);
    if let Some(approved) = &caller.approved {
        if is_owner_only && !approved.by_owner {
            return Err(refuse(name, "it now needs the approval of the agent's owner"));
        }
        if approved.args_hash != hash_of(args) {
            return Err(refuse(name, "hooks now give it other arguments than those that were approved"));
        }
        return match computed_preview(call, tool, args).await? {
            Some(now) if now != approved.preview => Err(refuse(
                name,
                format_args!("what it would do has changed since it was asked about, and is now: {now}"),
            )),
            _ => Ok(()),
        };
    }
    // A tool that asks by itself is spared interactive mode's question, but not the one that it declares.
    if !tool_asks && !hooked.demands_approval && !asks_for_all(tool, mode) {
        return Ok(());
    }
    let _waiting = call.wait_for_person();
    let _asking = match &caller.conversation {
        Some(conversation) => Some(conversation.asking().lock().await),
        None => None,
    };
    let grants = Grants::of(&caller.agent, &caller.participant);
    let standing = grants.get(name).await.map_err(|why| refuse(name, why))?;
    if standing == Some(false) {
        return Err(refuse(
            name,
            format_args!("the answer for this tool is \"never\"; `approvals --forget {name}` takes that back"),
        ));
    }
    let may_answer = !is_owner_only || caller.is_owner();
    let is_granted = standing == Some(true) || caller.conversation.as_ref().is_some_and(|it| it.is_granted(name));
    if is_granted && may_answer && !hooked.demands_approval {
        return Ok(());
    }
    let request = request(call, tool, args, is_owner_only).await?;
    let answer = if may_answer && mode != Mode::Autonomous { ask(call, &request).await? } else { Answer::Defer };
    match answer {
        Answer::Session => caller.conversation.iter().for_each(|it| it.clone().grant(name)),
        Answer::Always | Answer::Never => {
            grants.set(name, answer == Answer::Always).await.map_err(|why| refuse(name, why))?
        }
        Answer::Defer => return Err(defer(call, tool, request, hooked.original.as_deref().unwrap_or(args), args).await),
        Answer::Once | Answer::No => {}
    }
    if matches!(answer, Answer::No | Answer::Never) { Err(refuse(name, "the person said no")) } else { Ok(()) }
}

/// Runs one of the tool's own judgements, which are plain functions, within the time of a hook.
async fn judge<T: Send + 'static>(
    call: &CallState,
    tool: &ToolDefinition,
    args: &Value,
    judge: fn(&Approval, &Args, &helve::Call) -> helve::Result<T>,
) -> Result<Option<T>, Stop> {
    let Some(approval) = tool.approval().cloned() else { return Ok(None) };
    let args = args.as_object().cloned().unwrap_or_default();
    let handle = helve::__private::call(call.this.upgrade().expect("it is being used"));
    let task = guard::apart(true, async move { judge(&approval, &args, &handle).map_err(|error| error.to_string()) });
    let why = match tokio::time::timeout(call.agent().limits.hook_time, task).await {
        Ok(Ok(Ok(Ok(judged)))) => return Ok(Some(judged)),
        Ok(Ok(Ok(Err(why)) | Err(why))) => why,
        _ => "it took too long (`limits.hook_time`)".to_owned(),
    };
    Err(refuse(tool.name(), format_args!("its approval filter or preview failed: {why}")))
}

/// The tool's own account of a call, which may depend on more than the arguments.
async fn computed_preview(call: &CallState, tool: &ToolDefinition, args: &Value) -> Result<Option<String>, Stop> {
    let computed =
        judge(call, tool, args, |approval, args, call| approval.__describe(args, call).transpose()).await?.flatten();
    Ok(computed.map(|computed| text::printable(&call.agent().linked.redactor.text(&computed)).into_owned()))
}

async fn request(
    call: &CallState,
    tool: &ToolDefinition,
    args: &Value,
    is_owner_only: bool,
) -> Result<ApprovalRequest, Stop> {
    let (caller, redactor) = (&call.scope.caller, &call.agent().linked.redactor);
    // Redacted before the template shortens values, or half a secret could show.
    let mut shown = args.clone();
    redactor.json(&mut shown);
    let preview = match (computed_preview(call, tool, args).await?, tool.approval().and_then(Approval::preview)) {
        (Some(computed), _) => computed,
        (None, Some(template)) => text::render_template(template, &shown, tool.input_schema()),
        (None, None) => call.scope.view.label(tool.name(), Some(tool), &shown),
    };
    let session = caller.conversation.as_ref().map(|it| it.staging_id().to_owned());
    let participant = caller.participant.to_string();
    let mut sorted = args.clone();
    sorted.sort_all_objects();
    Ok(ApprovalRequest {
        tool: tool.name().to_owned(),
        preview,
        args: shown,
        participant,
        session,
        is_owner_only,
        args_hash: hash_of(&sorted),
    })
}

async fn ask(call: &CallState, request: &ApprovalRequest) -> Result<Answer, Stop> {
    if call.agent().options.assume_yes && !request.is_owner_only {
        return Ok(Answer::Once);
    }
    let Some(approver) = &call.scope.caller.approver else { return Ok(Answer::Defer) };
    let asked = guard::catch_future(async { approver.decide(request).await });
    let why = match tokio::time::timeout(call.agent().limits.approval_time, asked).await {
        Ok(Ok(Ok(answer))) => return Ok(answer),
        Ok(Ok(Err(error))) => error.to_string(),
        Ok(Err(panic)) => format!("it panicked: {panic}"),
        Err(_) => "no answer came in time (`limits.approval_time`)".to_owned(),
    };
    Err(refuse(&request.tool, format_args!("asking for approval failed: {why}")))
}

async fn defer(
    call: &CallState,
    tool: &ToolDefinition,
    request: ApprovalRequest,
    original: &Value,
    args: &Value,
) -> Stop {
    let name = tool.name();
    let Some(conversation) = call.scope.caller.conversation.as_ref().filter(|it| it.lasting_id().is_some()) else {
        let advice = match (request.is_owner_only, call.scope.mode()) {
            (true, _) => "Only the agent's owner can give it, at a terminal or for a session's pending call",
            (_, Mode::Autonomous) => "Autonomous mode never asks; use `--mode guided --yes`",
            _ => "Run it where a person can answer, or pass `--yes`",
        };
        return refuse(name, format_args!("it needs approval, and there is nobody to ask. {advice}."));
    };
    let id = ids::random_id(6);
    // The session hears of it first: an outcome that no session expects would never be told.
    let stored = async {
        conversation.clone().expect_outcome(id.clone()).await?;
        PendingApprovals(call.agent()).put(&id, tool, request, original, args, call).await
    };
    match stored.await {
        Ok(()) => stop(
            Failure::Pending,
            format_args!(
                "The call to `{name}` has not run: it is pending approval {id}. Don't make it again. You will be told how it ends."
            ),
        ),
        Err(why) => refuse(name, format_args!("it needs approval, and couldn't be stored: {why}")),
    }
}
