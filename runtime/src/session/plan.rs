//! What is fixed for the length of a run: the model, the system prompt and the tools.

use std::collections::BTreeMap;
use std::sync::Arc;

use helve::ToolDefinition;
use helve::catalog::{Entry, Origin, Profile, Skill, SubAgent};
use helve::events::{BeforeModel, BeforeRun, MessageUpdate, RunEnd, TurnEnd, TurnStart};
use helve::model::{OfferedTool, Request, Thinking, ToolCall, ToolChoice};
use helve_core::agent::{
    ChosenModel, FIND_TOOL, GuardError, PAGING_TOOL, SKILL_TOOL, SPAWN_TOOL, USE_TOOL, View, is_for_runs,
};
use helve_core::event::make;
use helve_core::pipeline::{Arguments, CallContext};
use helve_core::schema::{Checker, lower};
use helve_core::{ids, text};

use super::core::SessionCore;
use super::deferred;
use super::prompt::Choices;
use super::skills::has_other_files;
use super::system_prompt::{paragraphs, skills_section};
use super::tokens::tokens_in;
use super::typed_output::OutputPlan;
use crate::providers::{self, ReadyModel};
use crate::{Error, ErrorKind, Reason};

pub(super) struct Plan {
    pub(super) context: CallContext,
    pub(super) model: ReadyModel,
    /// All but the messages. It is the same for every turn, so that providers' caches work.
    pub(super) request: Request,
    /// A hash of the model, the prompt and the tools.
    prefix: String,
    /// About how many tokens the prompt and the tools take.
    pub(super) overhead: u64,
    pub(super) output: Option<OutputPlan>,
    pub(super) added_messages: Vec<String>,
    /// The models to turn to if this one fails, in order.
    pub(super) fallbacks: Vec<String>,
    /// What a plan for one of those is made from.
    system: String,
    choices: Choices,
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

    /// The model of the session at the top, if there is one.
    fn main_model(&self, view: &View) -> Result<ChosenModel, Error> {
        let Some(delegated) = &self.delegated else { return self.chosen_model(view) };
        match Self::of(&delegated.parent) {
            Some(above) => above.main_model(view),
            None => view.choose_model(self.agent().options.model.as_deref()).or_else(|_| self.chosen_model(view)),
        }
    }

    async fn ready(&self, model: ChosenModel, view: &View) -> Result<ReadyModel, Error> {
        ReadyModel::new(self.agent(), view, model, &self.main_model(view)?).await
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
        let has_skills = view.skills.list().any(|skill| skill.is_for_model() || has_other_files(skill));
        let caller = context.clone();
        context.for_run(profile.map(Profile::name), |all| {
            let is_usable = |tool: &&ToolDefinition| {
                tool.is_offered() && tool.locked().is_none() && caller.missing_scope(tool).is_none()
            };
            let defers = deferred::can_be_reached(all)
                && all.list().filter(|tool| tool.is_deferred()).filter(is_usable).any(|tool| is_wanted(tool.name()));
            let has_others = all.entries().any(|entry| entry.item().is_offered() && !is_for_runs(entry));
            move |entry: &Entry<ToolDefinition>| match (entry.origin(), entry.item().name()) {
                (Origin::BuiltIn, PAGING_TOOL) => has_others || may_spawn,
                (Origin::BuiltIn, FIND_TOOL | USE_TOOL) => defers,
                (Origin::BuiltIn, SKILL_TOOL) => has_skills,
                (Origin::BuiltIn, SPAWN_TOOL) => may_spawn && is_wanted(SPAWN_TOOL),
                (_, name) => entry.item().is_offered() && is_wanted(name),
            }
        })
    }

    pub(super) async fn plan(self: &Arc<Self>, choices: Choices) -> Result<Plan, Error> {
        let view = self.context().view().clone();
        let model = self.ready(self.chosen_model(&view)?, &view).await?;
        if !self.is_sub_agent() {
            self.agent().connect_servers().await;
        }
        let context = self.for_tools_of(&model, self.run_context());
        let view = context.view().clone();
        require_guards_of_runs(&view)?;
        let skills = view.skills.list().map(|skill| skill.name().to_owned()).collect();
        let event = view.hooks.pass(BeforeRun::__new(self.handle(), self.system_prompt(&context), skills)).await?;
        let skills: Vec<&Skill> =
            view.skills.list().filter(|skill| event.skills().iter().any(|it| it == skill.name())).collect();
        let system = paragraphs([event.system_prompt().to_owned(), skills_section(&skills, &context)]);
        let system = self.agent().linked.redactor.redact(system).into_inner();
        let fallbacks =
            view.settings.agent.fallback_models.iter().filter(|other| *other != model.id()).cloned().collect();
        let plan = self.plan_for(model, context, system, choices)?;
        Ok(Plan { added_messages: event.messages().to_vec(), fallbacks, ..plan })
    }

    /// The same plan with the next model that can be set up.
    pub(super) async fn fallback_of(&self, plan: &Plan) -> Option<Plan> {
        let view = plan.context.view();
        for (place, name) in plan.fallbacks.iter().enumerate() {
            let next = async {
                let model = self.ready(view.choose_model(Some(name))?, view).await?;
                let context = self.for_tools_of(&model, plan.context.clone());
                self.plan_for(model, context, plan.system.clone(), plan.choices.clone())
            };
            match next.await {
                Ok(next) => return Some(Plan { fallbacks: plan.fallbacks[place + 1..].to_vec(), ..next }),
                Err(error) => self.emit(make::notice(format!("The fallback `{name}` is passed over: {error}"))),
            }
        }
        None
    }

    fn for_tools_of(&self, model: &ReadyModel, context: CallContext) -> CallContext {
        if model.can("tools") {
            return context;
        }
        if model.as_set().capabilities().is_none() && context.tools().list().next().is_some() {
            self.emit(make::notice(format!(
                "`{}` is offered no tools, as its provider says that it takes none.",
                model.id()
            )));
        }
        context.for_run(None, |_| |_: &Entry<ToolDefinition>| false)
    }

    fn plan_for(
        &self,
        model: ReadyModel,
        context: CallContext,
        system: String,
        choices: Choices,
    ) -> Result<Plan, Error> {
        let (mut tools, mut sources) = offered(&context, &model);
        check_choice(&choices.tool_choice, &tools)?;
        let callable = Some(tools.as_slice()).filter(|_| model.can("tools") && choices.tool_choice != ToolChoice::None);
        let output = choices.output.clone().map(|wanted| OutputPlan::new(wanted, &model, callable));
        if let Some(tool) = output.as_ref().and_then(|output| output.tool.clone()) {
            tools.push(tool);
            sources.insert("the prompt's schema".to_owned(), 1);
        }
        check_count(&sources, &model)?;
        let whole_system =
            paragraphs([system.clone(), output.as_ref().map(OutputPlan::instructions).unwrap_or_default()]);
        let prefix = serde_json::json!([model.id(), whole_system, tools]).to_string();
        let request = Request::default().with_model(model.name()).with_system(whole_system).with_tools(tools);
        let request = self.sampled(request, &model, context.view(), &choices);
        let (overhead, prefix) = (tokens_in(prefix.len()), ids::sha256_hex(prefix)[..16].to_owned());
        let (added_messages, fallbacks) = (Vec::new(), Vec::new());
        Ok(Plan { context, model, request, prefix, overhead, output, added_messages, fallbacks, system, choices })
    }

    /// The prompt's choices win, then the sub-agent's or the profile's, then those of `agent.json`.
    fn sampled(&self, mut request: Request, model: &ReadyModel, view: &View, choices: &Choices) -> Request {
        let sub_agent = self.delegated.as_ref().and_then(|delegated| delegated.agent.as_ref());
        let (profile, settings) = (self.chosen_profile(view), &view.settings.agent);
        let temperature = choices.temperature.or_else(|| sub_agent?.temperature()).or_else(|| profile?.temperature());
        let most = choices.max_output_tokens.or_else(|| sub_agent?.max_output_tokens());
        let most = most.or_else(|| profile?.max_output_tokens()).or(settings.max_output_tokens);
        if let Some(level) = self.chosen_thinking(view).filter(|_| model.can("thinking")) {
            request = request.with_thinking(level);
        }
        if let Some(temperature) = temperature.or(settings.temperature) {
            request = request.with_temperature(temperature);
        }
        if let Some(most) = model.max_tokens(most) {
            request = request.with_max_tokens(most);
        }
        request.with_stop_sequences(&choices.stop_sequences).with_tool_choice(choices.tool_choice.clone())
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

fn check_choice(choice: &ToolChoice, tools: &[OfferedTool]) -> Result<(), Error> {
    let fault = match choice {
        ToolChoice::Required if tools.is_empty() => "it has none".to_owned(),
        ToolChoice::Tool(name) if !tools.iter().any(|tool| tool.name() == name) => {
            text::unknown("tool", name, tools.iter().map(OfferedTool::name))
        }
        _ => return Ok(()),
    };
    Err(ErrorKind::Usage.because(format!("the model can't be made to call a tool: {fault}")))
}

/// The tools, and how many are from each source.
fn offered(context: &CallContext, model: &ReadyModel) -> (Vec<OfferedTool>, BTreeMap<String, usize>) {
    let dialect = providers::dialect(model.definition());
    let mut sources: BTreeMap<String, usize> = BTreeMap::new();
    let mut tools = Vec::new();
    for entry in deferred::sent(context.tools()) {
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
    (tools, sources)
}

fn check_count(sources: &BTreeMap<String, usize>, model: &ReadyModel) -> Result<(), Error> {
    let count: usize = sources.values().sum();
    match providers::max_tools(model.definition()) {
        Some(most) if count > most => {
            let totals: Vec<String> = sources.iter().map(|(source, count)| format!("{count} from {source}")).collect();
            Err(ErrorKind::Configuration.because(format!(
                "there are {} tools ({}), and `{}` takes at most {most}. Narrow them with `exclude` in capabilities.json or with a \
                 profile, switch an extension or an MCP server off, or set `\"defer\": true` on a server in mcp.json, so that \
                 the model looks its tools up when it needs them",
                count,
                totals.join(", "),
                model.definition().key()
            )).with_reason(Reason::OverLimit))
        }
        _ => Ok(()),
    }
}
