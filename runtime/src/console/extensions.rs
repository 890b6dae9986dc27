//! Extensions: their state, switch, manual, settings and connection.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Redirect};
use helve::Connection;
use helve_core::settings::Change;
use serde::Deserialize;

use super::attempts::{Attempt, Flash};
use super::field::{Control, Posted};
use super::page::{Client, Named, Problem, Reply, Shared, address, blocking, render, to_the_end};
use super::settings::{self, SettingsForm};
use super::site::Site;
use super::{filters, following, markdown};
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
    form: SettingsForm,
    /// The id of the attempt whose unsaved values the form shows.
    unsaved: Option<String>,
    can_connect: bool,
    found: Option<Connection>,
    manual: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Visit {
    #[serde(default)]
    name: String,
    /// The id of the attempt that led here.
    #[serde(default)]
    after: String,
}

pub(super) async fn list(State(site): Shared) -> Reply {
    render(&site, &List { extensions: site.agent.extensions(), warnings: blocking(&site, following::warnings).await })
}

pub(super) async fn show(State(site): Shared, Query(Visit { name, after }): Query<Visit>) -> Reply {
    let declared = site.agent.core().find(&name).map_err(Problem::missing)?;
    let info = site.agent.extensions().into_iter().find(|info| info.name() == name);
    let info = info.ok_or_else(|| Problem::missing("That extension is built in, and has no settings."))?;
    let attempt = site.attempts.find(&after, &name).unwrap_or_default();
    let mut form = SettingsForm::of(&site, &name)?;
    form.restore(&attempt);
    let page = Page {
        info,
        flash: attempt.flash,
        unsaved: form.has_changes().then_some(after),
        form,
        can_connect: declared.has_connect(),
        found: attempt.connection,
        manual: declared.manual_file("README.md").map(|manual| markdown::render(manual, site.redactor())),
    };
    render(&site, &page)
}

pub(super) async fn act(
    State(site): Shared,
    client: Client,
    Query(Named { name }): Query<Named>,
    Form(posted): Form<Posted>,
) -> Reply {
    let mut form = SettingsForm::of(&site, &name)?;
    let (shared, subject) = (site.clone(), name.clone());
    let after = to_the_end(async move {
        let (site, posted) = (&shared, with_typed_secrets(&shared, &subject, posted));
        let attempt = match posted.get("action").map(String::as_str) {
            Some("on") => switch(site, &subject, Switch::On).await,
            Some("off") => switch(site, &subject, Switch::Off).await,
            Some("connect") => form.connect(site, posted).await,
            _ => form.save(site, posted).await,
        };
        site.attempts.keep(Attempt { subject, ..attempt })
    });
    let after = after.await;
    if client == Client::Browser {
        return Ok(Redirect::to(&format!("{}&after={after}", address("extension", &name))).into_response());
    }
    show(State(site), Query(Visit { name, after })).await
}

/// A secret's field comes back empty, so one that was typed before is taken from the attempt that the form names.
fn with_typed_secrets(site: &Site, name: &str, mut posted: Posted) -> Posted {
    let earlier = posted.get("unsaved").and_then(|id| site.attempts.find(id, name)).unwrap_or_default();
    for (field, typed) in earlier.unsaved {
        if posted.contains_key(&format!("keep.{field}")) && posted.get(&field).is_none_or(|now| now.trim().is_empty()) {
            posted.insert(field, typed);
        }
    }
    posted
}

#[derive(Clone, Copy, PartialEq)]
enum Switch {
    On,
    Off,
}

async fn switch(site: &Arc<Site>, name: &str, to: Switch) -> Attempt {
    let path = ["extensions", name, "enabled"].map(String::from).to_vec();
    let change = Change { path, value: Some((to == Switch::On).into()) };
    let flash = match settings::write(site, "capabilities.json", vec![change]).await {
        Ok(()) => settings::reload(site, None, if to == Switch::On { "Switched on." } else { "Switched off." }).await,
        Err(why) => Flash::bad(why),
    };
    Attempt { flash: Some(flash), ..Attempt::default() }
}
