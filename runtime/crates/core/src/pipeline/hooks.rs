//! The hooks before and after a call. Here a hook that fails means no.

use helve::events::{AfterTool, BeforeTool};
use helve::{Args, Output};
use serde_json::Value;

use super::{Scope, Stop, refuse};

/// What the hooks before a call made of it.
#[derive(Default)]
pub(super) struct Hooked {
    pub(super) demands_approval: bool,
    /// The arguments before any hook, if hooks ran.
    pub(super) original: Option<Box<Value>>,
}

pub(super) fn apply_before(scope: &Scope, tool: &str) -> Result<bool, Stop> {
    match scope.view.hooks.absent_guard(tool) {
        Some(reason) => Err(refuse(tool, reason)),
        None => Ok(scope.view.hooks.any::<BeforeTool>(Some(tool))),
    }
}

pub(super) fn apply_after(scope: &Scope, tool: &str) -> bool {
    scope.view.hooks.any::<AfterTool>(Some(tool))
}

pub(super) async fn before(scope: &Scope, tool: &str, args: &mut Value) -> Result<Hooked, Stop> {
    let given = args.as_object().cloned().unwrap_or_default();
    let mut event = BeforeTool::__new(scope.session(), scope.caller.participant.to_string(), tool.to_owned(), given);
    let mut demands_approval = false;
    for hook in scope.view.hooks.of::<BeforeTool>(Some(tool)).collect::<Vec<_>>() {
        let failed = |why: String| refuse(tool, format_args!("the hook of `{}` failed: {why}", hook.extension));
        event = hook.run(event).await.map_err(failed)?;
        if let Some(reason) = event.blocked() {
            return Err(refuse(tool, format_args!("{reason} (blocked by `{}`)", hook.extension)));
        }
        demands_approval |= event.requires_approval();
    }
    let original = std::mem::replace(args, std::mem::take(event.args_mut()).into());
    Ok(Hooked { demands_approval, original: Some(Box::new(original)) })
}

pub(super) async fn after(scope: &Scope, tool: &str, args: Args, output: Output) -> Output {
    let mut event = AfterTool::__new(scope.session(), tool.to_owned(), args, output);
    for hook in scope.view.hooks.of::<AfterTool>(Some(tool)).collect::<Vec<_>>() {
        let before = event.output().metadata().to_vec();
        let is_claimed =
            |name: &str| scope.view.namespaces.iter().any(|(owner, it)| *owner == hook.extension && it.name() == name);
        let checked = hook.run(event).await.and_then(|event| {
            let mut written = event.output().metadata().iter().filter(|entry| !before.contains(entry));
            match written.find(|(namespace, _)| !is_claimed(namespace)) {
                Some((namespace, _)) => Err(format!("it has not claimed the namespace `{namespace}`")),
                None => Ok(event),
            }
        });
        // The hook may be there to take something out, so the result isn't passed on without it.
        match checked {
            Ok(edited) => event = edited,
            Err(why) => {
                let extension = &hook.extension;
                return Output::error(format_args!(
                    "`{tool}` ran, but its result is withheld, as the hook of `{extension}` failed: {why}"
                ));
            }
        }
    }
    event.output().clone()
}
