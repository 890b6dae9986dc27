//! An extension's settings form. The extension itself tries the values before any is written.

use std::sync::Arc;

use helve::Connection;
use helve_core::agent::UnsavedSettings;
use helve_core::settings::{Change, file_of, set_keys};
use serde_json::Value;

use super::attempts::{Attempt, Flash};
use super::field::{self, Control, Edit, Field, Group, Posted};
use super::form;
use super::page::{Problem, blocking};
use super::site::Site;

pub(super) struct SettingsForm {
    extension: String,
    pub(super) settings: Vec<Field>,
    pub(super) secrets: Vec<Field>,
    changes: UnsavedSettings,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum NotSaved {
    #[error("This agent has no folder to save settings in.")]
    NoFolder,
    /// With the faults that belong to no field. The others stand beside theirs.
    #[error("Nothing was saved. {}", .0.join(" "))]
    Invalid(Vec<String>),
    #[error(transparent)]
    Unwritten(Box<dyn std::error::Error + Send + Sync>),
}

impl SettingsForm {
    pub(super) fn of(site: &Site, name: &str) -> Result<Self, Problem> {
        let declared = site.agent.core().find(name).map_err(Problem::missing)?;
        let view = site.agent.core().settings_view(name);
        let found = site.found.lock().get(name).cloned();
        let mut settings = field::fields(Group::Settings, &declared.config_schema(), &view.config);
        for field in &mut settings {
            field.is_locked = view.locked.contains(&field.key);
            if field.is_choice {
                let items = found.as_ref().map(Connection::items).unwrap_or_default();
                field.options = items.iter().map(|item| item.id().to_owned()).collect();
            }
        }
        let which_are_set: Value = view.secrets_set.iter().map(|key| (key.as_str(), true)).collect();
        let secrets = field::fields(Group::Secrets, &declared.secrets_schema(), &which_are_set);
        Ok(Self { extension: name.to_owned(), settings, secrets, changes: UnsavedSettings::default() })
    }

    fn fields(&mut self) -> impl Iterator<Item = &mut Field> {
        self.settings.iter_mut().chain(&mut self.secrets)
    }

    fn accept(&mut self, posted: &Posted) {
        let changes = |fields: &mut [Field]| {
            let changes = fields.iter_mut().filter_map(|field| match field.accept(posted) {
                Edit::Keep => None,
                Edit::Clear => Some((field.key.clone(), None)),
                Edit::Set(value) => Some((field.key.clone(), Some(value))),
            });
            changes.collect()
        };
        self.changes = UnsavedSettings { config: changes(&mut self.settings), secrets: changes(&mut self.secrets) };
    }

    /// Shows what was typed in an attempt, and its errors.
    pub(super) fn restore(&mut self, attempt: &Attempt) {
        self.accept(&attempt.unsaved);
        for field in self.fields() {
            field.error = attempt.errors.get(&field.name).cloned();
        }
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changes.config.is_empty() || !self.changes.secrets.is_empty() || self.has_errors()
    }

    fn has_errors(&self) -> bool {
        self.settings.iter().chain(&self.secrets).any(|field| field.error.is_some())
    }

    fn keeping(&mut self, unsaved: Posted, flash: Option<Flash>) -> Attempt {
        let errors = self.fields().filter_map(|field| Some((field.name.clone(), field.error.clone()?))).collect();
        Attempt { flash, unsaved, errors, ..Attempt::default() }
    }

    /// Tries what was typed, and saves none of it.
    pub(super) async fn connect(&mut self, site: &Site, posted: Posted) -> Attempt {
        self.accept(&posted);
        if let Err(unplaced) = self.check(site) {
            return self.keeping(posted, Some(Flash::bad(format!("Nothing was tried. {}", unplaced.join(" ")))));
        }
        let found = site.agent.core().connect_with(&self.extension, self.changes.clone()).await;
        let found = found.unwrap_or_else(|why| Connection::failed(why.to_string()));
        site.found.lock().insert(self.extension.clone(), found.clone());
        Attempt { connection: Some(found), ..self.keeping(posted, None) }
    }

    /// Writes the fields that were changed, and nothing if any is wrong.
    pub(super) async fn save(&mut self, site: &Arc<Site>, posted: Posted) -> Attempt {
        self.accept(&posted);
        if let Err(why) = self.try_and_write(site).await {
            return self.keeping(posted, Some(Flash::bad(why)));
        }
        site.attempts.forget(&self.extension);
        let mut flash = reload(site, Some(&self.extension), "Saved and reloaded.").await;
        // The page itself says that it still lacks a setting.
        if site.agent.extensions().iter().any(|info| info.name() == self.extension && !info.is_enabled()) {
            flash = Flash::good("Saved.");
        }
        Attempt { flash: Some(flash), ..Attempt::default() }
    }

    async fn try_and_write(&mut self, site: &Arc<Site>) -> Result<(), NotSaved> {
        self.check(site).map_err(NotSaved::Invalid)?;
        if self.has_changes()
            && let Err(refusal) = site.agent.core().try_settings(&self.extension, self.changes.clone()).await
        {
            return Err(NotSaved::Invalid(self.blame(refusal.to_string())));
        }
        for (kind, changes) in [("config", &self.changes.config), ("secrets", &self.changes.secrets)] {
            let changes = changes.iter().map(|(key, value)| Change { path: vec![key.clone()], value: value.clone() });
            write(site, &file_of(&self.extension, kind), changes.collect()).await?;
        }
        Ok(())
    }

    /// An extension refuses in its own words. They go beside the only field that changed, or the one that they name.
    fn blame(&mut self, refusal: String) -> Vec<String> {
        let UnsavedSettings { config, secrets } = self.changes.clone();
        let is_among =
            |changes: &[(String, Option<Value>)], field: &Field| changes.iter().any(|(key, _)| *key == field.key);
        let settings = self.settings.iter_mut().filter(|field| is_among(&config, field));
        let mut changed: Vec<_> =
            settings.chain(self.secrets.iter_mut().filter(|field| is_among(&secrets, field))).collect();
        if changed.len() > 1 {
            changed.retain(|field| refusal.contains(&format!("`{}`", field.key)));
        }
        match changed.first_mut() {
            Some(field) => field.error = Some(refusal),
            None => return vec![refusal],
        }
        Vec::new()
    }

    /// Puts each fault of the changed settings beside its field. The error has those that belong to none.
    fn check(&mut self, site: &Site) -> Result<(), Vec<String>> {
        let unplaced = if self.changes.config.is_empty() { Vec::new() } else { self.mark_problems(site) };
        if unplaced.is_empty() && !self.has_errors() { Ok(()) } else { Err(unplaced) }
    }

    fn mark_problems(&mut self, site: &Site) -> Vec<String> {
        let Ok(declared) = site.agent.core().find(&self.extension) else { return Vec::new() };
        let saved = site.agent.core().settings_view(&self.extension).config;
        let mut draft = saved.as_object().cloned().unwrap_or_default();
        for (key, value) in &self.changes.config {
            match value {
                Some(value) => draft.insert(key.clone(), value.clone()),
                None => draft.shift_remove(key),
            };
        }
        let mut unplaced = form::mark_problems(&mut self.settings, &declared.config_schema(), &draft.clone().into());
        let Some(spec) = declared.settings.filter(|_| unplaced.is_empty() && !self.has_errors()) else {
            return unplaced;
        };
        // A decoder's panic is reported by the trial.
        if let Some(refusal) = helve_core::guard::catch(|| (spec.config.decode)(&draft).err()).unwrap_or_default() {
            match self.settings.iter_mut().find(|field| Some(&field.key) == refusal.key.as_ref()) {
                Some(field) if field.control == Control::Secret => field.error = Some("this value is refused".into()),
                Some(field) => field.error = Some(refusal.message),
                None => unplaced.push(refusal.message),
            }
        }
        unplaced
    }
}

pub(super) async fn reload(site: &Site, extension: Option<&str>, success: &str) -> Flash {
    match site.agent.reload(extension).await {
        Ok(()) => Flash::good(success),
        Err(why) => Flash::bad(format!("Saved, but {why}")),
    }
}

/// Changes a file of the agent's folder.
pub(super) async fn write(site: &Arc<Site>, file: &str, changes: Vec<Change>) -> Result<(), NotSaved> {
    if changes.is_empty() {
        return Ok(());
    }
    let file = site.agent.folder().ok_or(NotSaved::NoFolder)?.join(file);
    blocking(site, move |site| set_keys(&file, &changes, site.agent.limits()))
        .await
        .map_err(|why| NotSaved::Unwritten(why.into()))
}
