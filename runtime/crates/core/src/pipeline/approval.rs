//! Decides whether a call needs approval, and gets it with at most one question.

use helve::{Mode, ToolDefinition};
use tracing::Instrument;

use super::approver::{Answer, ApprovalRequest};
use super::conversation::Consent;
use super::coverage::Coverage;
use super::grants::Standing;
use super::judging::{Demand, Judged, computed_preview, demand};
use super::pending::{Approved, hash_of};
use super::question;
use super::spans::approval_span;
use super::state::CallState;
use super::stop::{Refusal, Stop};
use crate::permissions::Ruling;

/// Whether there is anything to decide, if no hook demands approval.
pub(super) fn may_apply(call: &CallState, tool: &ToolDefinition, mode: Mode) -> bool {
    let is_declared = tool.approval().is_some() || tool.is_destructive();
    let is_ruled = call.context().view().settings.agent.permissions.may_restrict(tool.name());
    is_declared || is_ruled || asks_for_all(tool, mode) || call.context().approved().is_some()
}

/// A tool that asks by itself is spared interactive mode's question, but not the one that it declares.
fn asks_for_all(tool: &ToolDefinition, mode: Mode) -> bool {
    mode == Mode::Interactive && !tool.is_self_asking()
}

pub(super) async fn obtain(call: &CallState, judged: &Judged<'_>) -> Result<(), Stop> {
    let (context, tool) = (call.context(), judged.tool);
    let demand = demand(call, judged).await?;
    let coverage = Coverage::of(call, judged).await;
    let must_ask = match coverage.ruling() {
        Ruling::Deny(rule) => return Err(Refusal::DeniedByRule(rule.to_string()).into()),
        Ruling::Ask => true,
        Ruling::Allow | Ruling::Open => judged.hooked.demands_approval,
    };
    if let Some(approved) = context.approved() {
        coverage.standing().await?;
        still_holds(call, judged, approved, demand).await?;
        coverage.note(&approved.preview, Consent::Once);
        return Ok(());
    }
    if demand == Demand::None && !must_ask && !asks_for_all(tool, judged.mode) {
        return Ok(());
    }
    let _waiting = call.wait_for_person();
    let _asking = match context.conversation() {
        Some(session) => Some(session.order().turn_to_ask().await),
        None => None,
    };
    let may_answer = demand != Demand::Owner || context.caller().is_owner();
    let standing = coverage.standing().await?;
    let open = coverage.left_open(&standing, demand);
    if open.is_none() && may_answer && !must_ask {
        return Ok(());
    }
    let coverage = match open {
        Some(items) if !must_ask => coverage.narrowed_to(items),
        _ => coverage,
    };
    let request = question::request(call, judged, demand, coverage.reach()).await?;
    let can_ask = may_answer && judged.mode != Mode::Autonomous;
    let span = approval_span(tool.name());
    let answer = if can_ask { question::ask(call, &request).instrument(span.clone()).await? } else { Answer::Defer };
    span.record("helve.approval.answer", format!("{answer:?}").to_lowercase());
    if answer == Answer::Defer {
        let approval = question::defer(call, judged, request).await?;
        span.record("helve.approval.id", &approval);
        return Err(Stop::Pending { approval });
    }
    Ok(abide_by(answer, &request, &coverage).await?)
}

async fn abide_by(answer: Answer, request: &ApprovalRequest, coverage: &Coverage<'_>) -> Result<(), Refusal> {
    let consent = match answer {
        Answer::Once => Consent::Once,
        Answer::Session => Consent::Session,
        Answer::Always => coverage.store(Standing::Always).await.map(|()| Consent::Always)?,
        Answer::Never => return coverage.store(Standing::Never).await.and(Err(request.denial())),
        Answer::No | Answer::Defer => return Err(request.denial()),
    };
    coverage.note(request.preview(), consent);
    Ok(())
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
