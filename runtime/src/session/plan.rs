//! What is fixed for the length of a run: the model, the system prompt and the tools.

use std::collections::BTreeMap;
use std::sync::Arc;

use helve::ToolDefinition;
use helve::catalog::{Entry, Origin, Profile, Skill, SubAgent};
use helve::events::{BeforeModel, BeforeRun, MessageUpdate, RunEnd, TurnEnd, TurnStart};
use helve::model::{OfferedTool, Provider, Request, Thinking, ToolCall};

use super::core::SessionCore;
use crate::{Error, ErrorKind, Reason, providers};
use helve_core::agent::{ChosenModel, GuardError, PAGING_TOOL, SKILL_TOOL, SPAWN_TOOL, View, is_for_runs};
use helve_core::pipeline::{Arguments, CallContext};
use helve_core::schema::{Checker, lower};
use helve_core::{ids, text};

/// Assumed for a model that doesn't state its own, unless `agent.json` does.
const USUAL_WINDOW: u64 = 128_000;

pub(super) struct Plan {
    pub(super) context: CallContext,
    pub(super) model: ChosenModel,
    pub(super) provider: Arc<dyn Provider>,
    /// All but the messages. It is the same for every turn, so that providers' caches work.
    pub(super) request: Request,
    /// A hash of the model, the prompt and the tools.
    prefix: String,
    pub(super) added_messages: Vec<String>,
}

impl Plan {
    /// What reasoning is bound to. A summary changes what comes before it, too.
    pub(super) fn binding(&self, covered: usize) -> String {
        format!("{}-{covered}", self.prefix)
    }

    /// A call's arguments, to be read in the dialect that its tool was offered in.
    pub(super) fn arguments_of<'a>(&self, call: &'a ToolCall) -> Arguments<'a> {
        let is_strict = self.request.tools().iter().any(|tool| tool.is_strict() && tool.name() == call.name());
        if is_strict { Arguments::__of_strict_model(call.arguments()) } else { call.arguments().into() }
    }

    pub(super) fn window(&self) -> u64 {
        self.model.model.context_window().or(self.context.view().settings.agent.context_window).unwrap_or(USUAL_WINDOW)
    }
}

impl SessionCore {
    pub(super) fn chosen_profile<'a>(&self, view: &'a View) -> Option<&'a Profile> {
        if self.is_sub_agent() {
            return None;
        }
        let chosen = self.history.lock().profile.clone().or_else(|| view.settings.agent.profile.clone());
        chosen.and_then(|name| view.profiles.get(&name)).or(view.profiles.default_item())
    }

    pub(super) fn chosen_model(&self, view: &View) -> Result<ChosenModel, Error> {
        let chosen = self.history.lock().model.clone().or_else(|| self.agent().options.model.clone());
        view.choose_model(chosen.as_deref().or_else(|| self.chosen_profile(view)?.model()))
    }

    pub(super) fn chosen_thinking(&self, view: &View) -> Option<Thinking> {
        let chosen = self.history.lock().thinking;
        chosen.or_else(|| self.chosen_profile(view)?.thinking()).or(view.settings.agent.thinking)
    }

    /// The context of a run, with the tools that its model may call. A locked one is there to say why it can't run.
    pub(super) fn run_context(self: &Arc<Self>) -> CallContext {
        self.narrowed_for_run(self.context())
    }

    pub(super) fn narrowed_for_run(&self, context: CallContext) -> CallContext {
        let view = context.view().clone();
        let profile = self.chosen_profile(&view);
        let sub_agent = self.delegated.as_ref().and_then(|delegated| delegated.agent.as_ref());
        let narrowed = sub_agent.and_then(SubAgent::tools).or_else(|| profile?.tools());
        let active = self.history.lock().tools.clone();
        let is_wanted =
            |name: &str| [narrowed, active.as_deref()].into_iter().flatten().all(|it| text::matches_any(it, name));
        let may_spawn = view.sub_agents.list().next().is_some() && context.depth() < self.agent().limits.agent_depth;
        let has_skills = view.skills.list().next().is_some();
        context.for_run(profile.map(Profile::name), |all| {
            let has_others = all.entries().any(|entry| entry.item().is_offered() && !is_for_runs(entry));
            move |entry: &Entry<ToolDefinition>| match (entry.origin(), entry.item().name()) {
                (Origin::BuiltIn, PAGING_TOOL) => has_others || may_spawn,
                (Origin::BuiltIn, SKILL_TOOL) => has_skills,
                (Origin::BuiltIn, SPAWN_TOOL) => may_spawn && is_wanted(SPAWN_TOOL),
                (_, name) => entry.item().is_offered() && is_wanted(name),
            }
        })
    }

    pub(super) async fn plan(self: &Arc<Self>) -> Result<Plan, Error> {
        let model = self.chosen_model(self.context().view())?;
        let provider = model.provider(providers::speak)?;
        model.addressed(self.agent(), Request::default())?;
        if !self.is_sub_agent() {
            self.agent().connect_servers().await;
        }
        let mut context = self.run_context();
        if !model.can("tools") {
            context = context.for_run(None, |_| |_: &Entry<ToolDefinition>| false);
        }
        let view = context.view().clone();
        require_guards_of_runs(&view)?;
        let skills = view.skills.list().map(|skill| skill.name().to_owned()).collect();
        let event = view.hooks.pass(BeforeRun::__new(self.handle(), self.system_prompt(&context), skills)).await?;
        let skills: Vec<&Skill> =
            view.skills.list().filter(|skill| event.skills().iter().any(|it| it == skill.name())).collect();
        let system = paragraphs([event.system_prompt().to_owned(), skills_section(&skills, &context)]);
        let system = self.agent().linked.redactor.redact(system).into_inner();
        let tools = offered(&context, &model)?;
        let prefix = serde_json::json!([model.model.qualified_name(), system, tools]).to_string();
        let mut request = Request::default().with_model(model.model.name()).with_system(system).with_tools(tools);
        if let Some(level) = self.chosen_thinking(&view).filter(|_| model.can("thinking")) {
            request = request.with_thinking(level);
        }
        if let Some(most) = model.model.output_limit() {
            request = request.with_max_tokens(most);
        }
        let prefix = ids::sha256_hex(prefix)[..16].to_owned();
        Ok(Plan { context, model, provider, request, prefix, added_messages: event.messages().to_vec() })
    }

    /// The size of the next run's system prompt, before any hook edits it.
    #[cfg(feature = "cli")]
    pub(crate) fn prompt_bytes(self: &Arc<Self>) -> usize {
        let context = self.run_context();
        let skills: Vec<&Skill> = context.view().skills.list().collect();
        self.system_prompt(&context).len() + skills_section(&skills, &context).len()
    }

    /// The agent's instructions, which extensions are on, each one's section, then what concerns the tools.
    fn system_prompt(&self, context: &CallContext) -> String {
        let view = context.view();
        let mut parts: Vec<String> = Vec::new();
        match self.delegated.as_ref().and_then(|delegated| delegated.agent.as_ref()) {
            Some(agent) => parts.push(agent.prompt().to_owned()),
            None => parts.extend(view.settings.agent.instructions.clone()),
        }
        parts.extend(self.chosen_profile(view).map(|profile| profile.prompt().to_owned()));
        let own = view.instructions.list().filter(|it| it.session().is_none_or(|session| session == self.header.id));
        parts.extend(own.map(|instruction| instruction.text().to_owned()));
        let on = view.active.iter().map(|loaded| &loaded.declared).filter(|declared| !declared.built_in);
        parts.push(listed(
            "These extensions are on:",
            on.map(|it| described(&it.name, it.description.lines().next().unwrap_or(""))),
        ));
        parts.extend(view.prompt_sections().into_iter().map(|(_, section)| section));
        let usable = || context.tools().list().filter(|tool| tool.locked().is_none());
        parts.push(listed("Tools:", usable().filter_map(|tool| Some(described(tool.name(), tool.snippet()?)))));
        let mut seen = std::collections::HashSet::new();
        parts.push(listed(
            "Guidelines:",
            usable().flat_map(ToolDefinition::guidelines).filter(|it| seen.insert(*it)).cloned(),
        ));
        if context.tools().entry(SPAWN_TOOL).is_some_and(|entry| *entry.origin() == Origin::BuiltIn) {
            let agents = view.sub_agents.list().map(|agent| described(agent.name(), agent.description()));
            parts.push(listed(&format!("Sub-agents, for the `{SPAWN_TOOL}` tool:"), agents));
        }
        parts.push(listed("Facts about this session:", view.help.iter().cloned()));
        paragraphs(parts)
    }
}

/// A run doesn't start if a guard that would have seen some later part of it is inactive.
fn require_guards_of_runs(view: &View) -> Result<(), GuardError> {
    view.hooks.require_guards::<TurnStart>()?;
    view.hooks.require_guards::<BeforeModel>()?;
    view.hooks.require_guards::<MessageUpdate>()?;
    view.hooks.require_guards::<TurnEnd>()?;
    view.hooks.require_guards::<RunEnd>()
}

fn skills_section(skills: &[&Skill], context: &CallContext) -> String {
    let (loaded, on_demand): (Vec<&Skill>, Vec<&Skill>) = skills.iter().partition(|skill| skill.is_auto_invoked());
    let on_demand = on_demand.iter().filter(|_| context.tools().get(SKILL_TOOL).is_some());
    let heading = format!("Skills. Load one with `{SKILL_TOOL}` before a task that it covers:");
    let list = listed(&heading, on_demand.map(|skill| described(skill.name(), skill.description())));
    paragraphs(
        std::iter::once(list).chain(loaded.iter().map(|skill| format!("Skill {}:\n{}", skill.name(), skill.body()))),
    )
}

fn described(name: &str, description: &str) -> String {
    if description.is_empty() { name.to_owned() } else { format!("{name}: {description}") }
}

fn listed(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.flat_map(|line| ["\n- ".to_owned(), line]).collect();
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

fn offered(context: &CallContext, model: &ChosenModel) -> Result<Vec<OfferedTool>, Error> {
    let dialect = providers::dialect(&model.definition);
    let mut sources: BTreeMap<String, usize> = BTreeMap::new();
    let mut tools = Vec::new();
    for entry in context.tools().entries().filter(|entry| entry.item().locked().is_none()) {
        let tool = entry.item();
        // A provider refuses the whole request over one broken schema.
        if let Err(fault) = Checker::of(tool) {
            tracing::warn!("`{}` is not offered to the model: {fault}", tool.name());
            continue;
        }
        let lowered = lower(tool.input_schema(), dialect);
        tools.push(OfferedTool::__new(tool.name().into(), tool.description().into(), lowered.schema, lowered.strict));
        *sources.entry(entry.origin().to_string()).or_default() += 1;
    }
    match providers::max_tools(&model.definition) {
        Some(most) if tools.len() > most => {
            let totals: Vec<String> = sources.iter().map(|(source, count)| format!("{count} from {source}")).collect();
            Err(ErrorKind::Configuration.because(format!(
                "there are {} tools ({}), and `{}` takes at most {most}. Narrow them with `exclude` in capabilities.json or with a \
                 profile, or switch an extension or an MCP server off",
                tools.len(),
                totals.join(", "),
                model.definition.key()
            )).with_reason(Reason::OverLimit))
        }
        _ => Ok(tools),
    }
}
