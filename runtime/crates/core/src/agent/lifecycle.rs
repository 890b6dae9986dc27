//! Loading, reloading and unloading an agent's extensions.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use helve::__private::Shared;
use serde_json::Value;

use super::linked::nothing;
use super::loaded::{Loaded, NotLoaded};
use super::settings::{AgentFiles, Policy};
use super::{AgentCore, Declared};
use crate::{Error, ErrorKind, settings};

/// How long closing waits for calls that are still under way before it stops their extension.
const PATIENCE: Duration = Duration::from_millis(500);

/// One extension's place in an agent.
#[derive(Clone)]
pub struct Slot {
    pub declared: Arc<Declared>,
    pub policy: Policy,
    /// The instance, or why there is none.
    pub loaded: Result<Arc<Loaded>, String>,
    /// The settings as last read, after layering.
    pub config: Value,
    pub secrets: Value,
    pub warnings: Vec<String>,
    /// Why the settings on disk aren't those in use.
    pub refused: Option<String>,
    /// Changes only how it is reported: its guards and `required` still hold.
    pub is_not_set_up: bool,
}

impl Slot {
    pub fn is_enabled(&self) -> bool {
        self.declared.built_in || self.policy.enabled == Some(true)
    }

    pub(super) fn has_secret(&self, key: &str) -> bool {
        !self.secrets[key].is_null()
    }
}

/// What a reload is to look at again.
#[derive(Clone, Copy)]
enum Reach<'a> {
    /// Every extension is re-created.
    All,
    /// These are, unless their settings turn out to be the same.
    Changed(&'a [String]),
    /// This one is.
    Forced(&'a str),
}

impl AgentCore {
    /// Loads all extensions, or re-creates one. On an error, what was running still is.
    pub async fn reload(self: &Arc<Self>, extension: Option<&str>) -> Result<(), Error> {
        let reach = match extension {
            Some(name) => Reach::Forced(&self.linked.find(name).map_err(|why| ErrorKind::Usage.because(why))?.name),
            None => Reach::All,
        };
        let refusals = self.load(reach, extension.is_none()).await.unwrap_or_else(|why| vec![why]);
        if refusals.is_empty() { Ok(()) } else { Err(ErrorKind::Configuration.because(refusals.join("\n"))) }
    }

    /// Follows a change to these files, which are given relative to the agent's folder.
    pub async fn files_changed(self: &Arc<Self>, paths: Vec<PathBuf>) {
        let mut unfollowed = self.unfollowed.lock().await;
        unfollowed.extend(paths);
        let paths: &BTreeSet<PathBuf> = &unfollowed;
        let touches = |name: &str| paths.iter().any(|path| path.starts_with(name));
        // A folder that was moved into place is reported without the files in it.
        let concerns = |declared: &&Arc<Declared>| {
            let own = settings::folder_of(&declared.name);
            paths.iter().any(|path| path.starts_with(&own) || own.starts_with(path))
        };
        let names: Vec<String> = self.linked.declared.iter().filter(concerns).map(|it| it.name.to_string()).collect();
        let reach = if touches("capabilities.json") { Reach::All } else { Reach::Changed(&names) };
        let agent_wide = paths.iter().any(|path| !path.starts_with("config"));
        match self.load(reach, agent_wide).await {
            Ok(refusals) => {
                unfollowed.clear();
                refusals.iter().for_each(|refusal| self.notice(refusal));
            }
            Err(why) => self.notice(&format!("{why}\nThe settings in use are kept.")),
        }
    }

    /// Gives the reasons for which running instances were kept.
    async fn load(self: &Arc<Self>, reach: Reach<'_>, agent_wide: bool) -> Result<Vec<String>, String> {
        let _reloading = self.reloading.lock().await;
        self.facilities.check_trust(self).map_err(|why| why.to_string())?;
        let mut next = self.state.lock().clone();
        let is_first = next.slots.is_empty();
        if agent_wide {
            if !is_first {
                next.settings = Arc::new(AgentFiles::read(&self.options, &self.linked)?);
            }
            self.check_tool_names(&next.settings)?;
            next.discovered = Arc::new(self.facilities.discover(self).map_err(|why| why.to_string())?);
        }
        let before = std::mem::take(&mut next.slots);
        let mut refusals = Vec::new();
        for (position, declared) in self.linked.declared.iter().enumerate() {
            let (slot, was_read) =
                self.load_one(declared, &next.settings, &next.slots, before.get(position), reach).await;
            match (&slot.loaded, &slot.refused) {
                (Ok(_), Some(why)) if was_read => {
                    refusals.push(format!("`{}` keeps its earlier settings: {why}", declared.name))
                }
                (Err(why), _) if was_read && !is_first && slot.is_enabled() && !matches!(reach, Reach::All) => {
                    refusals.push(format!("`{}` is inactive: {why}", declared.name));
                }
                _ => {}
            }
            next.slots.push(slot);
        }
        let lacking = next
            .slots
            .iter()
            .find_map(|slot| slot.loaded.as_ref().err().filter(|_| slot.declared.required).map(|why| (slot, why)));
        if let Some((slot, why)) = lacking.filter(|(slot, _)| slot.is_enabled()) {
            let message = format!("the extension `{}` is required, but inactive: {why}", slot.declared.name);
            self.retire(next.slots, &before, Some(PATIENCE));
            return Err(message);
        }
        {
            let mut state = self.state.lock();
            (state.settings, state.discovered, state.slots) = (next.settings, next.discovered, next.slots.clone());
        }
        self.invalidate();
        // The view from before would otherwise keep the old instances in use until somebody asks.
        self.view();
        self.retire(before, &next.slots, None);
        next.slots.iter().flat_map(|slot| &slot.loaded).for_each(|loaded| loaded.instance.background.activate());
        Ok(refusals)
    }

    /// Also says whether the extension's settings were read.
    async fn load_one(
        self: &Arc<Self>,
        declared: &Arc<Declared>,
        files: &AgentFiles,
        earlier: &[Slot],
        before: Option<&Slot>,
        reach: Reach<'_>,
    ) -> (Slot, bool) {
        let mut slot = Slot {
            declared: declared.clone(),
            policy: files.policy(&declared.name, &self.linked),
            loaded: Err("it is switched off in capabilities.json".into()),
            config: Value::Null,
            secrets: Value::Null,
            warnings: Vec::new(),
            refused: None,
            is_not_set_up: false,
        };
        let unmet = unmet_requirement(declared, earlier);
        let (is_named, is_forced) = match reach {
            Reach::All => (true, true),
            Reach::Forced(name) => (*declared.name == *name, true),
            Reach::Changed(names) => (names.iter().any(|name| **name == *declared.name), false),
        };
        // An extension that waits for a capability is looked at again whenever any other is.
        let waits = |before: &Slot| !declared.requires.is_empty() && before.loaded.is_ok() == unmet.is_some();
        if let Some(before) = before.filter(|before| !is_named && !waits(before)) {
            return (before.clone(), false);
        }
        let settings = match &declared.settings {
            Some(spec) => files.resolve(&declared.name, spec, &self.options, &self.linked).and_then(|resolved| {
                (slot.config, slot.secrets, slot.warnings) = (resolved.config, resolved.secrets, resolved.warnings);
                resolved.decoded
            }),
            None => Ok((nothing(), nothing())),
        };
        if !slot.is_enabled() {
            return (slot, true);
        }
        if let Some(why) = unmet {
            return (Slot { loaded: Err(why), ..slot }, is_named);
        }
        (self.fill(slot, settings, before, is_forced).await, true)
    }

    /// Gives a slot its instance: the one that runs, if its settings allow that, or else a new one.
    async fn fill(
        self: &Arc<Self>,
        slot: Slot,
        settings: Result<(Shared, Shared), String>,
        before: Option<&Slot>,
        is_forced: bool,
    ) -> Slot {
        let declared = &slot.declared.clone();
        let running = before.and_then(|before| Some((before, before.loaded.as_ref().ok()?)));
        let loaded = match (settings, running) {
            (Ok(settings), Some((before, running)))
                if before.policy == slot.policy
                    && before.secrets == slot.secrets
                    && if before.config == slot.config {
                        !is_forced
                    } else {
                        running.instance.offer_config(&settings.0)
                    } =>
            {
                Ok(running.clone())
            }
            (Ok(settings), _) => {
                Loaded::create(self, declared, slot.policy.channel.is_some(), settings).await.map(Arc::new)
            }
            (Err(why), _) => Err(why.into()),
        };
        let redacted = |why: String| self.linked.redactor.text(&why).into_owned();
        let slot = match (loaded, running) {
            (Ok(loaded), _) => Slot { loaded: Ok(loaded), ..slot },
            (Err(NotLoaded::NotSetUp(why)), _) => Slot { loaded: Err(redacted(why)), is_not_set_up: true, ..slot },
            (Err(NotLoaded::Fault(why)), None) => Slot { loaded: Err(redacted(why)), ..slot },
            (Err(NotLoaded::Fault(why)), Some((before, _))) => {
                Slot { policy: slot.policy, refused: Some(redacted(why)), ..before.clone() }
            }
        };
        let differs = |before: &Slot| before.config != slot.config || before.secrets != slot.secrets;
        if slot.loaded.is_ok() && before.is_some_and(differs) {
            crate::guard::span(&declared.name).in_scope(|| tracing::info!("its settings were reloaded"));
        }
        slot
    }

    /// Stops the instances of `slots` that aren't in `kept`, later ones first.
    fn retire(&self, slots: Vec<Slot>, kept: &[Slot], patience: Option<Duration>) {
        let is_kept =
            |loaded: &Arc<Loaded>| kept.iter().flat_map(|slot| &slot.loaded).any(|other| Arc::ptr_eq(other, loaded));
        let leaving = slots.into_iter().rev().flat_map(|slot| slot.loaded).filter(|loaded| !is_kept(loaded));
        let stops: Vec<_> = leaving.map(|loaded| loaded.retire(self, patience)).collect();
        if !stops.is_empty() {
            self.retiring.spawn(async {
                for stop in stops {
                    stop.await;
                }
            });
        }
    }

    /// Unloads everything.
    pub async fn close(&self) {
        let _reloading = self.reloading.lock().await;
        self.is_closed.store(true, std::sync::atomic::Ordering::Release);
        self.servers.shutdown().await;
        let slots = std::mem::take(&mut self.state.lock().slots);
        *self.view.write() = None;
        self.invalidate();
        self.retire(slots, &[], Some(PATIENCE));
        self.retiring.close();
        let _ = tokio::time::timeout(self.limits.hook_time, self.retiring.wait()).await;
        self.events.close();
    }

    fn check_tool_names(&self, files: &AgentFiles) -> Result<(), String> {
        let mut seen = HashMap::new();
        for declared in self.linked.declared.iter().filter(|declared| !declared.built_in) {
            let policy = files.policy(&declared.name, &self.linked);
            for (tool, file) in declared.tool_specs().filter(|_| policy.enabled == Some(true)) {
                let Some(name) = policy.publishes(tool.name) else { continue };
                if name != tool.name && !helve::__private::is_tool_name(&name) {
                    let rule = "at most 64 letters, digits, `_` and `-`, starting with a letter or `_`";
                    return Err(format!(
                        "the `prefix` of `{}` makes the name `{name}`, which must be {rule}",
                        declared.name
                    ));
                }
                if let Some((other_file, line)) = seen.insert((name.clone(), tool.replaces()), (file, tool.line)) {
                    return Err(format!(
                        "two tools are named `{name}`, at {other_file}:{line} and at {file}:{}; rename one, mark one `replaces`, \
                         or give `{}` a `prefix` or an `exclude` in capabilities.json",
                        tool.line, declared.name
                    ));
                }
            }
        }
        Ok(())
    }
}

fn unmet_requirement(declared: &Declared, earlier: &[Slot]) -> Option<String> {
    let is_provided =
        |capability| earlier.iter().any(|slot| slot.loaded.is_ok() && slot.declared.provides.contains(capability));
    let missing = declared.requires.iter().find(|capability| !is_provided(capability))?;
    Some(format!("it requires `{missing}`, which no active extension provides"))
}
