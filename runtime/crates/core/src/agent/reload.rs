//! Loading and reloading an agent's extensions, all at once or not at all.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::closing::Patience;
use super::composition::Composition;
use super::errors::{Inactive, LoadError};
use super::options::Purpose;
use super::phase::Phase;
use super::settings::AgentFiles;
use super::slot::Slot;
use super::slot_loading::{Demand, SlotLoading};
use super::{AgentCore, Declared, programs, tool_names};
use crate::{Error, ErrorKind, settings};

/// What a load is to look at again.
enum Reach<'a> {
    /// The agent's own files are read, and every extension is re-created.
    All,
    /// This extension is re-created.
    One(&'a str),
    /// Whatever these files concern. They are relative to the agent's folder.
    Files(&'a BTreeSet<PathBuf>),
}

impl Reach<'_> {
    fn is_all(&self) -> bool {
        match self {
            Self::All => true,
            Self::One(_) => false,
            Self::Files(paths) => paths.iter().any(|path| path.starts_with("capabilities.json")),
        }
    }

    fn covers_agents_files(&self) -> bool {
        match self {
            Self::All => true,
            Self::One(_) => false,
            Self::Files(paths) => paths.iter().any(|path| !path.starts_with("config")),
        }
    }

    fn covers_dropped_in(&self, known: &[Arc<Declared>]) -> bool {
        match self {
            Self::One(name) => known.iter().any(|declared| *declared.name == **name),
            Self::Files(paths) => self.is_all() || paths.iter().any(|path| path.starts_with("extensions")),
            Self::All => true,
        }
    }

    fn demand_on(&self, extension: &str) -> Demand {
        match self {
            _ if self.is_all() => Demand::Recreate,
            Self::One(name) if *name == extension => Demand::Recreate,
            Self::Files(paths) => {
                let own = settings::folder_of(extension);
                // A folder that was moved into place is reported without the files in it.
                let is_concerned = paths.iter().any(|path| path.starts_with(&own) || own.starts_with(path));
                if is_concerned { Demand::Follow } else { Demand::Nothing }
            }
            _ => Demand::Nothing,
        }
    }
}

impl AgentCore {
    /// Loads all extensions, or re-creates one. On an error, what was running still is.
    pub async fn reload(self: &Arc<Self>, extension: Option<&str>) -> Result<(), Error> {
        let named = extension.map(|name| self.find(name)).transpose()?;
        let reach = named.as_ref().map_or(Reach::All, |declared| Reach::One(&declared.name));
        let refusals = self.load(&reach).await?;
        if refusals.is_empty() { Ok(()) } else { Err(ErrorKind::Configuration.because(refusals.join("\n"))) }
    }

    /// Follows a change to these files, which are given relative to the agent's folder.
    pub async fn files_changed(self: &Arc<Self>, paths: Vec<PathBuf>) {
        let mut unfollowed = self.unfollowed.lock().await;
        unfollowed.extend(paths);
        match self.load(&Reach::Files(&unfollowed)).await {
            Ok(refusals) => {
                unfollowed.clear();
                for refusal in refusals {
                    self.notice(&refusal);
                }
            }
            Err(LoadError::Closed) => {}
            Err(error) => self.notice(&format!("{error}\nThe settings in use are kept.")),
        }
    }

    /// Gives a notice for each extension that couldn't follow its settings.
    async fn load(self: &Arc<Self>, reach: &Reach<'_>) -> Result<Vec<String>, LoadError> {
        let _reloading = self.reloading.lock().await;
        match (self.phase(), reach) {
            (Phase::Closing | Phase::Closed, _) => return Err(LoadError::Closed),
            // The first load is still to come, and will read the files as they are then.
            (Phase::Opening, Reach::Files(_)) => return Ok(Vec::new()),
            (Phase::Opening | Phase::Running, _) => {}
        }
        self.check_trust().await?;
        if self.phase() == Phase::Opening {
            self.with_files(|agent| agent.folder.sweep()).await;
        }
        let mut next = self.composition.lock().clone();
        if reach.covers_agents_files() {
            self.read_own_files(&mut next).await?;
        }
        let earlier_builds = next.dropped_in.clone();
        let has_none = reach.covers_agents_files() && !next.discovered.may_drop_in && earlier_builds.is_empty();
        if reach.covers_dropped_in(&earlier_builds) && !has_none {
            let found = self.facilities.drop_in(self, &next.settings).await;
            next.dropped_in = found.map_err(|error| LoadError::Discovery(error.into_inner()))?;
        }
        if self.phase() >= Phase::Closing {
            return Err(LoadError::Closed);
        }
        let before = std::mem::take(&mut next.slots);
        let refusals = self.fill_slots(&mut next, &before, &earlier_builds, reach).await;
        if let Some(error) = next.slots.iter().find_map(required_but_inactive) {
            self.retire(next.slots, &before, Patience::Brief);
            return Err(error);
        }
        self.programs.search_off_executor(programs::needed_by(&next.slots, &self.linked)).await;
        self.adopt(next, before);
        Ok(refusals)
    }

    pub(super) async fn check_trust(self: &Arc<Self>) -> Result<(), LoadError> {
        let checked = self.with_files(|agent| agent.facilities.check_trust(agent)).await;
        checked.map_err(|error| LoadError::Untrusted(error.into_inner()))
    }

    async fn read_own_files(self: &Arc<Self>, next: &mut Composition) -> Result<(), LoadError> {
        // They were read a moment ago, but before the watcher started, which would miss a change since.
        let is_watched = self.options.folder.is_some() && self.options.purpose == Purpose::LongRunning;
        if self.phase() == Phase::Running || is_watched {
            next.settings = Arc::new(
                self.with_files(|agent| AgentFiles::read(&agent.options, &agent.linked, &*agent.facilities)).await?,
            );
        }
        tool_names::check(&next.settings, &self.linked)?;
        let files = next.settings.clone();
        let discovered = self.with_files(move |agent| agent.facilities.discover(agent, &files)).await;
        next.discovered = Arc::new(discovered.map_err(|error| LoadError::Discovery(error.into_inner()))?);
        Ok(())
    }

    async fn fill_slots(
        self: &Arc<Self>,
        next: &mut Composition,
        before: &[Slot],
        earlier_builds: &[Arc<Declared>],
        reach: &Reach<'_>,
    ) -> Vec<String> {
        let mut refusals = Vec::new();
        for declared in self.linked.declared.iter().chain(&next.dropped_in) {
            let is_new = declared.dropped_in.is_some() && !earlier_builds.iter().any(|it| Arc::ptr_eq(it, declared));
            let demand = if is_new { Demand::Recreate } else { reach.demand_on(&declared.name) };
            let before = before.iter().find(|slot| slot.declared.name == declared.name);
            let (files, earlier) = (&next.settings, next.slots.as_slice());
            let loading = SlotLoading { agent: self, declared, files, earlier, before, demand };
            if let Some(slot) = loading.untouched() {
                next.slots.push(slot);
                continue;
            }
            let slot = loading.load().await;
            refusals.extend(match slot.inactive() {
                None => slot.refusal(),
                // Only one that was asked for by name is a failure of the load.
                Some(_) if reach.is_all() => None,
                Some(Inactive::SwitchedOff) => None,
                Some(Inactive::Lacks { .. }) if demand == Demand::Nothing => None,
                Some(why) => Some(format!("`{}` is inactive: {why}", declared.name)),
            });
            if is_new
                && self.phase() == Phase::Running
                && Arc::ptr_eq(&slot.declared, declared)
                && slot.loaded().is_some()
            {
                crate::guard::span(&declared.name).in_scope(|| tracing::info!("it was loaded"));
            }
            next.slots.push(slot);
        }
        refusals
    }

    /// Puts what was loaded to use, in the place of the slots from before.
    fn adopt(&self, next: Composition, before: Vec<Slot>) {
        {
            // The accounts stay, as one may have been switched to during the load.
            let mut current = self.composition.lock();
            current.settings = next.settings;
            current.discovered = next.discovered;
            current.dropped_in = next.dropped_in;
            current.slots.clone_from(&next.slots);
        }
        self.phase.advance_to(Phase::Running);
        self.invalidate();
        // The view from before would otherwise keep the old instances in use until somebody asks.
        self.view();
        self.retire(before, &next.slots, Patience::Endless);
        for loaded in next.slots.iter().filter_map(Slot::loaded) {
            loaded.instance.background.activate();
        }
    }
}

fn required_but_inactive(slot: &Slot) -> Option<LoadError> {
    let why = slot.inactive().filter(|_| slot.declared.required && slot.is_enabled())?;
    Some(LoadError::Required { extension: slot.declared.name.clone(), source: why.clone() })
}
