//! An agent's hooks, in load order.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use helve::__private::HookSpec;
use helve::events::Event;

use crate::guard;
use crate::redact::Redactor;
use crate::text::matches_pattern;

pub struct Hooks {
    hooks: Vec<BoundHook>,
    /// The patterns of inactive extensions' `BeforeTool` hooks, each with the reason to give.
    absent_guards: Vec<(&'static str, String)>,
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

impl BoundHook {
    pub async fn run<E: Event>(&self, event: E) -> Result<E, String> {
        guard::member(&self.extension, &self.spec.routine, event, self.limit).await
    }
}

impl Hooks {
    pub(super) fn new(limit: Duration, redactor: Redactor) -> Self {
        Self { hooks: Vec::new(), absent_guards: Vec::new(), aliases: HashMap::new(), redactor, limit }
    }

    pub(super) fn add(&mut self, extension: Arc<str>, spec: HookSpec) {
        self.hooks.push(BoundHook { extension, spec, limit: self.limit });
    }

    pub(super) fn add_absent_guard(&mut self, pattern: &'static str, reason: String) {
        self.absent_guards.push((pattern, reason));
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

    /// Why calls of this tool can't be judged now, if they can't.
    pub fn absent_guard(&self, tool: &str) -> Option<&str> {
        self.absent_guards.iter().find(|(pattern, _)| self.covers(pattern, tool)).map(|(_, reason)| reason.as_str())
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

    /// Passes an event through its hooks. One that fails is logged, and loses its edits.
    pub async fn pass<E: Event>(&self, mut event: E) -> E {
        let tool = event.tool_name().map(String::from);
        let hooks: Vec<&BoundHook> = self.of::<E>(tool.as_deref()).collect();
        for hook in hooks {
            match hook.run(event.clone()).await {
                Ok(edited) => event = edited,
                Err(why) => guard::span(&hook.extension).in_scope(|| {
                    let why = self.redactor.text(&why);
                    tracing::error!(
                        "its `{}` hook failed: {why}",
                        std::any::type_name::<E>().rsplit("::").next().unwrap_or("")
                    );
                }),
            }
        }
        event
    }
}
