//! Building a view from an agent's extensions and settings.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use helve::__private::{Access, Addition, Contributed, HookSpec, Shared};
use helve::catalog::{Origin, Profile, Resource, Skill, Template};
use helve::events::BeforeTool;

use super::composition::Composition;
use super::hooks::{Hooks, StandIn};
use super::slot::Slot;
use super::tools::{ToolRules, slot_of};
use super::view::View;
use super::{AgentCore, models};
use crate::catalog::{Ledger, name_of};
use crate::files::Gate;

impl View {
    pub(super) fn empty(agent: &AgentCore) -> Self {
        Self {
            generation: agent.generation(),
            settings: Arc::default(),
            mode: agent.mode(),
            active: Vec::new(),
            tools: Arc::default(),
            registered_tools: Arc::default(),
            transforms: Vec::new(),
            resources: Arc::default(),
            templates: Arc::default(),
            commands: Arc::default(),
            instructions: Arc::default(),
            skills: Arc::default(),
            profiles: Arc::default(),
            sub_agents: Arc::default(),
            providers: Arc::default(),
            accounts: Arc::default(),
            models: Arc::default(),
            servers: Arc::default(),
            active_accounts: HashMap::new(),
            hooks: Hooks::new(agent.limits.hook_time, agent.linked.redactor.clone()),
            gate: Gate::new(&agent.options.working_dir),
            help: Vec::new(),
            apis: HashMap::new(),
            namespaces: Vec::new(),
            prompts: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub(super) fn build(agent: &AgentCore) -> Self {
        let mut view = Self::empty(agent);
        let composition = agent.composition.lock().clone();
        view.settings = composition.settings.clone();
        view.faults.clone_from(&composition.discovered.warnings);
        let (mut ledger, mut rules) = (Ledger::default(), ToolRules::new(&composition.settings.agent));
        view.gather(agent, &composition, &mut ledger, &mut rules);
        let faults = &mut view.faults;
        view.commands = ledger.build(faults);
        view.skills = ledger.build(faults);
        view.profiles = ledger.build(faults);
        if let Some(name) = composition.settings.agent.profile.as_ref().filter(|name| view.profiles.get(name).is_none())
        {
            faults.push(format!(
                "agent.json: {}",
                crate::text::unknown("profile", name, view.profiles.list().map(Profile::name))
            ));
        }
        view.sub_agents = ledger.build(faults);
        view.servers = ledger.build(faults);
        agent.servers.want(view.servers.list().cloned().collect());
        ledger.items.retain(|(origin, item)| !is_excluded(origin, item, &composition));
        // Beneath all others, so that no server can take an address or a name from an extension.
        let is_wanted = |(origin, _): &(Origin, Shared)| matches!(origin, Origin::McpServer(name) if view.servers.get(name).is_some());
        ledger.items.splice(..0, agent.servers.other_items().into_iter().filter(is_wanted));
        view.resources = ledger.build(faults);
        view.templates = ledger.build(faults);
        view.instructions = ledger.build(faults);
        models::build(&mut view, agent, &composition, &mut ledger);
        // The host's own tools would otherwise outlast the hooks that guard them.
        if !agent.is_closed() {
            rules.build(&mut view, agent, &composition, &ledger);
        }
        view.transforms = ledger.transforms;
        view.guard_own_files(agent, &composition);
        view
    }

    /// Reads every source in the order in which it applies: built-ins, extensions, the host, what is
    /// on disk, and last what was registered at run time.
    fn gather(&mut self, agent: &AgentCore, composition: &Composition, ledger: &mut Ledger, rules: &mut ToolRules) {
        for provider in super::built_in_providers::as_the_environment_has_them(&agent.linked) {
            ledger.register(&Origin::BuiltIn, provider);
        }
        let mut late: Vec<(u64, Origin, Shared)> = Vec::new();
        for slot in &composition.slots {
            let Some(loaded) = slot.loaded() else {
                self.stand_in_for_guards(slot);
                continue;
            };
            for part in &loaded.parts {
                self.take(&loaded.instance.origin, part, ledger, rules);
            }
            for (number, (origin, addition)) in loaded.instance.additions.lock().iter() {
                match addition {
                    Addition::Item(item) => late.push((*number, origin.clone(), item.clone())),
                    Addition::Transform(transform) => ledger.transforms.push((origin.clone(), transform.clone())),
                }
            }
            self.active.push(loaded.clone());
        }
        for loaded in &self.active {
            ledger.items.extend(loaded.replacing.iter().map(|tool| (loaded.instance.origin.clone(), tool.clone())));
        }
        for part in &agent.linked.contributed {
            self.take(&Origin::Host, part, ledger, rules);
        }
        ledger.items.extend(composition.discovered.items.iter().cloned());
        models::register_settings(&composition.settings.agent, ledger, &mut self.faults);
        late.sort_by_key(|(number, ..)| *number);
        ledger.items.extend(late.into_iter().map(|(_, origin, item)| (origin, item)));
    }

    fn take(&mut self, origin: &Origin, part: &Contributed, ledger: &mut Ledger, rules: &mut ToolRules) {
        match part {
            Contributed::Item(item) => ledger.items.push((origin.clone(), item.clone())),
            Contributed::Transform(transform) => ledger.transforms.push((origin.clone(), transform.clone())),
            Contributed::Fault(fault) => self.faults.push(format!("{origin}: {fault}")),
            Contributed::Hook(hook) => self.hooks.add(name_of(origin), hook.clone()),
            Contributed::Prompt(text) => self.prompts.push((name_of(origin), text.clone())),
            Contributed::Help(line) => self.help.push(line.clone()),
            Contributed::ReadOnlyFolder(folder) => self.gate = self.gate.clone().read_only(folder),
            Contributed::ToolOnlyFolder(folder, instead) => self.gate = self.gate.clone().tool_only(folder, instead),
            Contributed::Api(name, value) => drop(self.apis.insert(name.clone(), value.clone())),
            Contributed::Namespace(namespace) => {
                match self.namespaces.iter().find(|(_, it)| it.name() == namespace.name()) {
                    Some((owner, _)) => self
                        .faults
                        .push(format!("{origin}: `{owner}` has claimed the namespace `{}`", namespace.name())),
                    None => self.namespaces.push((name_of(origin), namespace.clone())),
                }
            }
            about_tools => rules.take(origin, about_tools),
        }
    }

    /// A guard doesn't fail open: the calls that an inactive extension would have seen are refused.
    fn stand_in_for_guards(&mut self, slot: &Slot) {
        let Some(why) = slot.inactive().filter(|_| slot.is_enabled()) else { return };
        for part in slot.declared.parts() {
            if let Contributed::Hook(HookSpec { event, tools, is_guard, .. }) = part
                && (is_guard || event == TypeId::of::<BeforeTool>())
            {
                let extension = slot.declared.name.clone();
                self.hooks.add_stand_in(StandIn { extension, event, tools, why: why.to_string() });
            }
        }
    }

    fn guard_own_files(&mut self, agent: &AgentCore, composition: &Composition) {
        let mut gate = self.gate.clone();
        if let Some(root) = agent.folder.existing_root() {
            gate = gate.forbidden(root).read_only(root.join("shared")).read_only(root.join("skills"));
        }
        // What is written there would be built and run.
        let working = crate::files::resolve(&agent.options.working_dir).unwrap_or_default();
        for folder in composition.dropped_in.iter().flat_map(|it| &it.dropped_in).flat_map(|it| it.sources()) {
            let exposed = if working.starts_with(folder) { &working } else { folder };
            if gate.check(exposed, Access::Write).is_ok() {
                gate = gate.read_only(exposed);
            }
        }
        gate = agent.facilities.private_folders().into_iter().fold(gate, Gate::forbidden);
        self.gate = self.skills.list().filter_map(Skill::folder).fold(gate, Gate::read_only);
    }
}

/// Whether it is a resource or a template that `capabilities.json` keeps out, by the name that hooks know it by.
fn is_excluded(origin: &Origin, item: &Shared, composition: &Composition) -> bool {
    let reader = item.downcast_ref().map(Resource::__reader).or_else(|| item.downcast_ref().map(Template::__reader));
    let Some(reader) = reader else { return false };
    slot_of(origin, composition).is_some_and(|slot| slot.policy.publishes(reader.name()).is_none())
}
