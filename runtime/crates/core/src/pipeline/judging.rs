//! Asks a tool's own filter, preview, `covers` and `diff` about a call.

use helve::__private::{BadArgument, JudgedCall};
use helve::{Approval, Args, Decision, Diff, Mode, ToolDefinition};

use super::defaults;
use super::gates::NamedFile;
use super::hooks::Hooked;
use super::state::CallState;
use super::stop::{Refusal, Stop};
use crate::guard::{self, Code, MemberError, Serving, TimeLimit};
use crate::permissions::Items;
use crate::text;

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
pub(super) enum Demand {
    None,
    Anyone,
    Owner,
}

pub(super) async fn demand(call: &CallState, judged: &Judged<'_>) -> Result<Demand, Stop> {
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

/// What the tool says that a call needs. `None` if it has no `covers`.
pub(super) async fn covered(call: &CallState, judged: &Judged<'_>) -> Option<Items> {
    judged.tool.approval().filter(|approval| approval.__has_covers())?;
    let listed = judge(call, judged, judged.args, Approval::__covers).await;
    Some(Items::of(listed.ok().flatten().unwrap_or_default()))
}

pub(super) async fn diffs(call: &CallState, judged: &Judged<'_>) -> Result<Vec<Diff>, Stop> {
    let diffs = judge(call, judged, judged.args, Approval::__diffs).await?.unwrap_or_default();
    Ok(call.agent().linked.redactor.redact(diffs).into_inner())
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
pub(super) async fn computed_preview(
    call: &CallState,
    judged: &Judged<'_>,
    shown: &Args,
) -> Result<Option<String>, Stop> {
    let computed = judge(call, judged, shown, |approval, asked| approval.__describe(asked).transpose()).await?;
    Ok(computed.flatten().map(|computed| text::printable(&call.agent().linked.redactor.redact(computed)).into_owned()))
}
