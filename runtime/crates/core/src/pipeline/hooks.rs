//! The hooks before and after a call. Here a hook that fails means no.

use helve::events::{AfterTool, BeforeTool};
use helve::{Args, Output};

use super::defaults::{Defaults, unfill};
use super::state::CallState;
use super::stop::{AfterHookError, Refusal, Stop};
use crate::agent::BoundHook;

/// What the hooks before a call made of it.
#[derive(Default)]
pub(super) struct Hooked {
    pub(super) demands_approval: bool,
    /// The arguments before any hook, if hooks ran.
    pub(super) original: Option<Args>,
}

pub(super) async fn before(
    call: &CallState,
    tool: &str,
    args: &mut Args,
    defaults: &Defaults<'_>,
) -> Result<Hooked, Stop> {
    let context = call.context();
    let original = args.clone();
    let mut event = BeforeTool::__new(call.handle(), context.session(), tool.to_owned(), Args::new());
    let mut demands_approval = false;
    for hook in context.view().hooks.of::<BeforeTool>(Some(tool)).collect::<Vec<_>>() {
        let extension = hook.extension.clone();
        // Filled anew for each, as the one before may have removed an argument that has a default.
        let filled = defaults.filled(args);
        event.args_mut().clone_from(&filled);
        event = match hook.run(event).await {
            Ok(edited) => edited,
            Err(source) => return Err(Refusal::HookFailed { extension, source }.into()),
        };
        if let Some(reason) = event.blocked() {
            return Err(Refusal::BlockedByHook { extension, reason: reason.to_owned() }.into());
        }
        demands_approval |= event.requires_approval();
        let mut edited = std::mem::take(event.args_mut());
        unfill(&mut edited, args, &filled);
        *args = edited;
    }
    Ok(Hooked { demands_approval, original: Some(original) })
}

pub(super) async fn after(call: &CallState, tool: &str, args: Args, output: Output) -> Result<Output, Stop> {
    let context = call.context();
    let mut event = AfterTool::__new(call.handle(), context.session(), tool.to_owned(), args, output);
    for hook in context.view().hooks.of::<AfterTool>(Some(tool)).collect::<Vec<_>>() {
        let withheld = |fault| Stop::Withheld { extension: hook.extension.clone(), fault: Box::new(fault) };
        event = one_after(call, hook, event).await.map_err(withheld)?;
    }
    Ok(event.output().clone())
}

async fn one_after(call: &CallState, hook: &BoundHook, event: AfterTool) -> Result<AfterTool, AfterHookError> {
    let before = event.output().metadata().to_vec();
    let event = hook.run(event).await.map_err(AfterHookError::Failed)?;
    let claimed = &call.context().view().namespaces;
    let is_claimed = |name: &str| claimed.iter().any(|(owner, it)| *owner == hook.extension && it.name() == name);
    let mut written = event.output().metadata().iter().filter(|entry| !before.contains(entry));
    match written.find(|(namespace, _)| !is_claimed(namespace)) {
        Some((namespace, _)) => Err(AfterHookError::Unclaimed(namespace.clone())),
        None => Ok(event),
    }
}
