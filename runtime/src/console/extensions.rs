//! Extensions: their state, switch, manual, settings and connection.

use std::path::PathBuf;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use helve::Connection;
use serde_json::Value;

use super::form::{self, Control, Field, Posted};
use super::page::{Flash, Named, Problem, Reply, Shared};
use super::{Site, markdown};
use crate::ExtensionInfo;
use helve_core::agent::Declared;
use helve_core::settings::set_keys;

type Changes = Vec<(Vec<String>, Option<Value>)>;

#[derive(Template)]
#[template(path = "extensions.html")]
struct List {
    extensions: Vec<ExtensionInfo>,
    warnings: Vec<String>,
}

#[derive(Template)]
#[template(path = "extension.html")]
struct Page {
    info: ExtensionInfo,
    flash: Option<Flash>,
    settings: Vec<Field>,
    secrets: Vec<Field>,
    can_connect: bool,
    found: Option<Connection>,
    manual: Option<String>,
}

pub(super) async fn list(State(site): Shared) -> Reply {
    site.render(&List { extensions: site.agent.extensions(), warnings: site.agent.warnings() })
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    site.render(&Page::of(&site, &name)?)
}

pub(super) async fn act(State(site): Shared, Query(Named { name }): Query<Named>, Form(posted): Form<Posted>) -> Reply {
    let mut page = Page::of(&site, &name)?;
    let outcome = match posted.get("action").map_or("save", String::as_str) {
        "on" => switch(&site, &name, true).await,
        "off" => switch(&site, &name, false).await,
        "connect" => site.agent.connect(&name).await.map_err(|why| why.to_string()).map(|found| {
            site.found.lock().insert(name.clone(), found);
            String::new()
        }),
        _ => match page.save(&site, &name, &posted) {
            Ok(()) => {
                let reloaded = site.agent.reload(Some(&name)).await;
                reloaded.map(|()| "Saved and reloaded.".to_owned()).map_err(|why| format!("Saved, but {why}"))
            }
            // What was typed stays in the form, with each error beside its field.
            Err(why) => return site.render(&Page { flash: Some(Flash::of(Err(why))), ..page }),
        },
    };
    let flash = Some(Flash::of(outcome)).filter(|flash| !flash.text.is_empty());
    site.render(&Page { flash, ..Page::of(&site, &name)? })
}

fn file(site: &Site, inside: &str) -> Result<PathBuf, String> {
    Ok(site.agent.folder().ok_or("This agent has no folder to save settings in.")?.join(inside))
}

async fn switch(site: &Site, name: &str, on: bool) -> Result<String, String> {
    let key = ["extensions", name, "enabled"].map(String::from).to_vec();
    set_keys(&file(site, "capabilities.json")?, &[(key, Some(on.into()))], site.agent.limits())?;
    site.agent.reload(None).await.map_err(|why| format!("Saved, but {why}"))?;
    Ok(format!("Switched {}.", if on { "on" } else { "off" }))
}

impl Page {
    fn of(site: &Site, name: &str) -> Result<Self, Problem> {
        let declared: &Declared = site.agent.core().linked.find(name).map_err(Problem::missing)?;
        let info = site.agent.extensions().into_iter().find(|info| info.name() == name);
        let info = info.ok_or_else(|| Problem::missing("That extension is built in, and has no settings."))?;
        let view = site.agent.core().settings_view(name);
        let found = site.found.lock().get(name).cloned();
        let mut settings = form::fields("setting", &declared.config_schema(), &view.config);
        for field in &mut settings {
            field.is_locked = view.locked.contains(&field.key);
            if field.is_choice {
                field.options = found.iter().flat_map(Connection::items).map(|item| item.id().to_owned()).collect();
            }
        }
        let which_are_set: Value = view.secrets_set.iter().map(|key| (key.as_str(), true)).collect();
        let secrets = form::fields("secret", &declared.secrets_schema(), &which_are_set);
        let manual = declared.manual_file("README.md").map(markdown::render);
        Ok(Self { info, flash: None, settings, secrets, can_connect: declared.has_connect(), found, manual })
    }

    /// Writes the fields that were changed, and nothing if any is wrong.
    fn save(&mut self, site: &Site, name: &str, posted: &Posted) -> Result<(), String> {
        let changes = |fields: &mut [Field]| -> Changes {
            fields.iter_mut().filter_map(|field| Some((vec![field.key.clone()], field.accept(posted)?))).collect()
        };
        let (settings, secrets) = (changes(&mut self.settings), changes(&mut self.secrets));
        let unplaced = self.check(site, name, &settings)?;
        if !unplaced.is_empty() || self.settings.iter().any(|field| field.error.is_some()) {
            return Err(format!("Nothing was saved. {}", unplaced.join(" ")));
        }
        for (own, changes) in [("config", settings), ("secrets", secrets)] {
            if !changes.is_empty() {
                set_keys(&file(site, &helve_core::settings::file_of(name, own))?, &changes, site.agent.limits())?;
            }
        }
        Ok(())
    }

    fn check(&mut self, site: &Site, name: &str, changes: &Changes) -> Result<Vec<String>, String> {
        let declared = site.agent.core().linked.find(name)?;
        let Some(spec) = declared.settings.filter(|_| !changes.is_empty()) else { return Ok(Vec::new()) };
        let mut draft = site.agent.core().settings_view(name).config.as_object().cloned().unwrap_or_default();
        for (key, value) in changes {
            match value {
                Some(value) => draft.insert(key[0].clone(), value.clone()),
                None => draft.shift_remove(&key[0]),
            };
        }
        let mut unplaced = form::mark_problems(&mut self.settings, &declared.config_schema(), &draft.clone().into());
        let is_valid = unplaced.is_empty() && self.settings.iter().all(|field| field.error.is_none());
        if let (true, Ok(Err(refusal))) = (is_valid, helve_core::guard::catch(|| (spec.config.decode)(&draft))) {
            match self.settings.iter_mut().find(|field| Some(&field.key) == refusal.key.as_ref()) {
                Some(field) if field.control == Control::Secret => field.error = Some("this value is refused".into()),
                Some(field) => field.error = Some(refusal.message),
                None => unplaced.push(refusal.message),
            }
        }
        Ok(unplaced)
    }
}
