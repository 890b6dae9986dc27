//! An agent's hooks, in load order.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use helve::__private::HookSpec;
use helve::events::{AfterTool, BeforeTool, Event, ToolProgress};

use crate::guard::{self, MemberError, Serving, TimeLimit};
use crate::redact::Redactor;
use crate::text::matches_pattern;
use crate::{Error, ErrorKind};

pub struct Hooks {
    hooks: Vec<BoundHook>,
    stand_ins: Vec<StandIn>,
    /// What prefixed tools are called in their own extension, whose hooks know them by that.
    aliases: HashMap<String, String>,
    redactor: Redactor,
    limit: Duration,
}

pub struct BoundHook {
    pub extension: Arc<str>,
    spec: HookSpec,
    limit: Duration,
}

/// Takes the place of a guard while its extension is inactive, and refuses all that the guard would have seen.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "`{extension}` guards this {} but is inactive: {why}\nMend it, or switch it off in capabilities.json.",
    if is_about_tools(*.event) { "tool" } else { "session" }
)]
pub struct StandIn {
    pub(super) extension: Arc<str>,
    pub(super) event: TypeId,
    pub(super) tools: Option<String>,
    /// Why the extension is inactive.
    pub(super) why: String,
}

/// A guard couldn't give its judgement, so what it guards must not go on.
#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error(transparent)]
    Inactive(StandIn),
    #[error("the `{event}` guard of `{extension}` failed: {source}")]
    Failed { extension: Arc<str>, event: &'static str, source: MemberError },
}

impl From<GuardError> for Error {
    fn from(error: GuardError) -> Self {
        ErrorKind::Refused.caused_by(error)
    }
}

impl BoundHook {
    pub async fn run<E: Event>(&self, event: E) -> Result<E, MemberError> {
        let (serving, limit) = (Serving::Actor(event.actor()), TimeLimit::of_hooks(self.limit));
        guard::member_for(serving, &self.extension, &self.spec.routine, event, limit).await
    }

    pub fn is_guard(&self) -> bool {
        self.spec.is_guard
    }
}

impl Hooks {
    pub(super) fn new(limit: Duration, redactor: Redactor) -> Self {
        Self { hooks: Vec::new(), stand_ins: Vec::new(), aliases: HashMap::new(), redactor, limit }
    }

    pub(super) fn add(&mut self, extension: Arc<str>, spec: HookSpec) {
        self.hooks.push(BoundHook { extension, spec, limit: self.limit });
    }

    pub(super) fn add_stand_in(&mut self, stand_in: StandIn) {
        self.stand_ins.push(stand_in);
    }

    pub(super) fn add_alias(&mut self, published: &str, own: &str) {
        self.aliases.insert(published.to_owned(), own.to_owned());
    }

    fn covers(&self, pattern: &str, tool: &str) -> bool {
        matches_pattern(pattern, tool) || self.aliases.get(tool).is_some_and(|own| matches_pattern(pattern, own))
    }

    /// The patterns that match none of these tools, each with the extension whose hook has it.
    pub fn idle(&self, tools: &[&str]) -> Vec<(&str, &str)> {
        let narrowed = self.hooks.iter().filter_map(|hook| Some((&*hook.extension, hook.spec.tools.as_deref()?)));
        narrowed.filter(|(_, pattern)| !tools.iter().any(|tool| self.covers(pattern, tool))).collect()
    }

    /// The stand-in that refuses this tool's calls, if there is one.
    pub fn stand_in_for_tool(&self, tool: &str) -> Option<&StandIn> {
        let mut about_tools = self.stand_ins.iter().filter(|stand_in| is_about_tools(stand_in.event));
        about_tools.find(|stand_in| stand_in.tools.as_ref().is_none_or(|pattern| self.covers(pattern, tool)))
    }

    /// Fails if a guard of this event is inactive. Those of a tool's events are asked for before its call instead.
    pub fn require_guards<E: Event>(&self) -> Result<(), GuardError> {
        let event = TypeId::of::<E>();
        match self.stand_ins.iter().find(|stand_in| stand_in.event == event && !is_about_tools(event)) {
            Some(stand_in) => Err(GuardError::Inactive(stand_in.clone())),
            None => Ok(()),
        }
    }

    /// The hooks for an event, which may concern a tool.
    pub fn of<E: Event>(&self, tool: Option<&str>) -> impl Iterator<Item = &BoundHook> {
        self.hooks.iter().filter(move |hook| {
            let narrowed = hook.spec.tools.as_deref().zip(tool);
            hook.spec.event == TypeId::of::<E>() && narrowed.is_none_or(|(pattern, tool)| self.covers(pattern, tool))
        })
    }

    pub fn any<E: Event>(&self, tool: Option<&str>) -> bool {
        self.of::<E>(tool).next().is_some()
    }

    /// Passes an event through its hooks. One that fails is logged and loses its edits, unless it is a guard.
    pub async fn pass<E: Event>(&self, mut event: E) -> Result<E, GuardError> {
        self.require_guards::<E>()?;
        let tool = event.tool_name().map(String::from);
        let hooks: Vec<&BoundHook> = self.of::<E>(tool.as_deref()).collect();
        let name = std::any::type_name::<E>().rsplit("::").next().unwrap_or_default();
        for hook in hooks {
            match hook.run(event.clone()).await {
                Ok(edited) => event = edited,
                Err(source) if hook.is_guard() => {
                    return Err(GuardError::Failed { extension: hook.extension.clone(), event: name, source });
                }
                Err(error) => {
                    let why = self.redactor.redact(error.to_string());
                    guard::span(&hook.extension).in_scope(|| tracing::error!("its `{name}` hook failed: {}", *why));
                }
            }
        }
        Ok(event)
    }
}

fn is_about_tools(event: TypeId) -> bool {
    [TypeId::of::<BeforeTool>(), TypeId::of::<AfterTool>(), TypeId::of::<ToolProgress>()].contains(&event)
}
