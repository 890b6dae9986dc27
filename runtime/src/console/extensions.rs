//! Extensions: their state, switch, manual, settings and connection.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use helve::Connection;
use helve_core::agent::Declared;
use helve_core::settings::{Change, file_of, set_keys};
use serde_json::Value;

use super::form::{self, Control, Edit, Field, Group, Posted};
use super::page::{Flash, Named, Problem, Reply, Shared, blocking, render};
use super::site::Site;
use super::{filters, markdown};
use crate::ExtensionInfo;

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
    render(&site, &List { extensions: site.agent.extensions(), warnings: site.agent.warnings() })
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    render(&site, &Page::of(&site, &name)?)
}

pub(super) async fn act(State(site): Shared, Query(Named { name }): Query<Named>, Form(posted): Form<Posted>) -> Reply {
    let mut page = Page::of(&site, &name)?;
    let flash = match posted.get("action").map(String::as_str) {
        Some("on") => Some(switch(&site, &name, Switch::On).await),
        Some("off") => Some(switch(&site, &name, Switch::Off).await),
        Some("connect") => connect(&site, &name).await,
        _ => match page.save(&site, &name, &posted).await {
            Ok(()) => Some(reload(&site, Some(&name), "Saved and reloaded.").await),
            // What was typed stays in the form, with each error beside its field.
            Err(why) => return render(&site, &Page { flash: Some(Flash::bad(why)), ..page }),
        },
    };
    render(&site, &Page { flash, ..Page::of(&site, &name)? })
}

/// What was found shows in the page itself, so only a failure is flashed.
async fn connect(site: &Site, name: &str) -> Option<Flash> {
    match site.agent.connect(name).await {
        Ok(found) => {
            site.found.lock().insert(name.to_owned(), found);
            None
        }
        Err(why) => Some(Flash::bad(why)),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Switch {
    On,
    Off,
}

async fn switch(site: &Arc<Site>, name: &str, to: Switch) -> Flash {
    let path = ["extensions", name, "enabled"].map(String::from).to_vec();
    let change = Change { path, value: Some((to == Switch::On).into()) };
    match write(site, "capabilities.json", vec![change]).await {
        Ok(()) => reload(site, None, if to == Switch::On { "Switched on." } else { "Switched off." }).await,
        Err(why) => Flash::bad(why),
    }
}

async fn reload(site: &Site, extension: Option<&str>, success: &str) -> Flash {
    match site.agent.reload(extension).await {
        Ok(()) => Flash::good(success),
        Err(why) => Flash::bad(format!("Saved, but {why}")),
    }
}

#[derive(Debug, thiserror::Error)]
enum NotSaved {
    #[error("This agent has no folder to save settings in.")]
    NoFolder,
    /// With the faults that belong to no field. The others stand beside theirs.
    #[error("Nothing was saved. {}", .0.join(" "))]
    Invalid(Vec<String>),
    #[error(transparent)]
    Unwritten(Box<dyn std::error::Error + Send + Sync>),
}

/// Changes a file of the agent's folder.
async fn write(site: &Arc<Site>, file: &str, changes: Vec<Change>) -> Result<(), NotSaved> {
    if changes.is_empty() {
        return Ok(());
    }
    let file = site.agent.folder().ok_or(NotSaved::NoFolder)?.join(file);
    blocking(site, move |site| set_keys(&file, &changes, site.agent.limits()))
        .await
        .map_err(|why| NotSaved::Unwritten(why.into()))
}

/// Takes what was typed into the fields.
fn changes(fields: &mut [Field], posted: &Posted) -> Vec<Change> {
    let mut changes = Vec::new();
    for field in fields {
        let value = match field.accept(posted) {
            Edit::Keep => continue,
            Edit::Clear => None,
            Edit::Set(value) => Some(value),
        };
        changes.push(Change { path: vec![field.key.clone()], value });
    }
    changes
}

impl Page {
    fn of(site: &Site, name: &str) -> Result<Self, Problem> {
        let declared: &Declared = &*site.agent.core().find(name).map_err(Problem::missing)?;
        let info = site.agent.extensions().into_iter().find(|info| info.name() == name);
        let info = info.ok_or_else(|| Problem::missing("That extension is built in, and has no settings."))?;
        let view = site.agent.core().settings_view(name);
        let found = site.found.lock().get(name).cloned();
        let mut settings = form::fields(Group::Settings, &declared.config_schema(), &view.config);
        for field in &mut settings {
            field.is_locked = view.locked.contains(&field.key);
            if field.is_choice {
                let items = found.as_ref().map(Connection::items).unwrap_or_default();
                field.options = items.iter().map(|item| item.id().to_owned()).collect();
            }
        }
        let which_are_set: Value = view.secrets_set.iter().map(|key| (key.as_str(), true)).collect();
        let secrets = form::fields(Group::Secrets, &declared.secrets_schema(), &which_are_set);
        let manual = declared.manual_file("README.md").map(|manual| markdown::render(manual, site.redactor()));
        Ok(Self { info, flash: None, settings, secrets, can_connect: declared.has_connect(), found, manual })
    }

    /// Writes the fields that were changed, and nothing if any is wrong.
    async fn save(&mut self, site: &Arc<Site>, name: &str, posted: &Posted) -> Result<(), NotSaved> {
        let settings = changes(&mut self.settings, posted);
        let secrets = changes(&mut self.secrets, posted);
        let unplaced = self.check(site, name, &settings);
        if !unplaced.is_empty() || self.has_errors() {
            return Err(NotSaved::Invalid(unplaced));
        }
        write(site, &file_of(name, "config"), settings).await?;
        write(site, &file_of(name, "secrets"), secrets).await
    }

    fn has_errors(&self) -> bool {
        self.settings.iter().any(|field| field.error.is_some())
    }

    /// Puts each fault of the changed settings beside its field, and gives those that belong to none.
    fn check(&mut self, site: &Site, name: &str, changes: &[Change]) -> Vec<String> {
        let Ok(declared) = site.agent.core().find(name) else { return Vec::new() };
        let Some(spec) = declared.settings.filter(|_| !changes.is_empty()) else { return Vec::new() };
        let mut draft = site.agent.core().settings_view(name).config.as_object().cloned().unwrap_or_default();
        for Change { path, value } in changes {
            match value {
                Some(value) => draft.insert(path[0].clone(), value.clone()),
                None => draft.shift_remove(&path[0]),
            };
        }
        let mut unplaced = form::mark_problems(&mut self.settings, &declared.config_schema(), &draft.clone().into());
        if !unplaced.is_empty() || self.has_errors() {
            return unplaced;
        }
        // A decoder's panic is reported by the reload.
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
