//! `extensions`, `secret`, `connect` and `manual`: what an operator does with an extension.

use std::io::IsTerminal;
use std::sync::Arc;

use helve_core::agent::Declared;
use helve_core::{Limits, settings, text};

use super::exit::{Exit, Outcome};
use super::folder::{self, Untrusted};
use super::install;
use super::options::Format;
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use super::stdin;
use super::table;
use crate::{Agent, ExtensionInfo, Purpose};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    change: Option<install::Change>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(super) struct Secret {
    /// The extension
    #[arg(value_name = "EXT")]
    extension: String,
    /// The secret's name, as the extension's manual gives it
    key: String,
    /// Caught here, because clap would repeat it in its complaint.
    #[arg(hide = true)]
    value: Vec<String>,
}

#[derive(clap::Args)]
pub(super) struct Connect {
    /// The extension
    #[arg(value_name = "EXT")]
    extension: String,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub(super) struct Manual {
    /// The extension
    #[arg(value_name = "EXT")]
    extension: String,
    /// Print its guidance for the agent instead
    #[arg(long)]
    skill: bool,
}

pub(super) async fn run(setup: &Setup, Arguments { change, format }: Arguments) -> Outcome {
    match change {
        Some(change) => install::run(setup, change).await,
        None => list(setup, format).await,
    }
}

async fn list(setup: &Setup, Format { json }: Format) -> Outcome {
    let agent = setup.open(Purpose::Listing).await?;
    if json {
        screen::json(&agent.extensions())
    } else {
        print(&agent)
    }
    Ok(())
}

pub(super) fn print(agent: &Agent) {
    let rows = agent.extensions().into_iter().map(|extension| {
        let about = extension.reason().unwrap_or(screen::summary(extension.description()));
        [extension.name().to_owned(), state(&extension).to_owned(), about.to_owned()]
    });
    table::print(&rows.collect::<Vec<_>>());
}

fn state(extension: &ExtensionInfo) -> &'static str {
    if extension.is_active() {
        "active"
    } else if extension.is_enabled() {
        "inactive"
    } else {
        "off"
    }
}

/// The names that the schema of an extension's secrets lists.
pub(super) fn secret_keys(schema: &serde_json::Value) -> Vec<&str> {
    schema["properties"].as_object().map(|keys| keys.keys().map(String::as_str).collect()).unwrap_or_default()
}

/// Each extension that is switched on and yet inactive, with the reason.
pub(super) fn problems(agent: &Agent) -> Vec<String> {
    let enabled = agent.extensions().into_iter().filter(|extension| extension.is_enabled());
    enabled.filter_map(|it| Some(format!("extension `{}` is inactive: {}", it.name(), it.reason()?))).collect()
}

/// Only one that isn't linked takes an agent to find.
async fn declared(setup: &Setup, name: &str) -> Result<Arc<Declared>, Exit> {
    let mut all = setup.host.declared().to_vec();
    if !all.iter().any(|declared| &*declared.name == name) {
        all = setup.open(Purpose::Listing).await?.core().declared();
        setup.close_agents().await;
    }
    all.retain(|declared| !declared.built_in);
    let unknown = || Exit::usage(text::unknown("extension", name, all.iter().map(|declared| &*declared.name)));
    all.iter().find(|declared| &*declared.name == name).cloned().ok_or_else(unknown)
}

pub(super) async fn store_secret(setup: &Setup, Secret { extension, key, value }: Secret) -> Outcome {
    if !value.is_empty() {
        return Err(Exit::usage("other users can see arguments, so give the secret at the prompt or on stdin"));
    }
    let schema = declared(setup, &extension).await?.secrets_schema();
    let keys = secret_keys(&schema);
    if keys.is_empty() {
        return Err(Exit::usage(format_args!("`{extension}` has no secrets")));
    }
    if !keys.contains(&key.as_str()) {
        return Err(Exit::usage(text::unknown("secret", &key, keys)));
    }
    let folder = folder::choose(&setup.host, &setup.options, std::path::Path::new("."), Untrusted::Stop).await?;
    let limits = Limits::default();
    let value = if std::io::stdin().is_terminal() {
        stdin::read_hidden(format!("{key} of {extension} (hidden): ")).await?
    } else {
        stdin::read_all(limits.settings_bytes / 2, "settings_bytes").await?
    };
    let value = value.trim();
    if value.is_empty() {
        return Err(Exit::usage("the secret is empty, so nothing was stored"));
    }
    let path = folder.join("config").join("ext").join(&extension).join("secrets.json");
    settings::set_keys(&path, &[settings::Change { path: vec![key.clone()], value: Some(value.into()) }], &limits)
        .map_err(Exit::usage)?;
    screen::out_name(format!("Stored `{key}` in {}.", path.display()));
    Ok(())
}

pub(super) async fn connect(setup: &Setup, Connect { extension, format }: Connect) -> Outcome {
    declared(setup, &extension).await?;
    let agent = setup.open(Purpose::Single).await?;
    let connection = agent.connect(&extension).await?;
    if format.json {
        screen::json(&connection);
    } else {
        let verdict = if connection.is_ok() { Tone::Good.name("ok: ") } else { Tone::Bad.name("not ok: ") };
        screen::line(Stream::Out, &[verdict, Tone::Plain.text(connection.message())]);
        let rows = connection.items().iter().map(|item| [item.kind(), item.id(), item.label()].map(screen::one_line));
        table::print(&rows.collect::<Vec<_>>());
    }
    if connection.is_ok() { Ok(()) } else { Err(Exit::failed("")) }
}

pub(super) async fn manual(setup: &Setup, Manual { extension, skill }: Manual) -> Outcome {
    let file = if skill { "SKILL.md" } else { "README.md" };
    let missing = format!("`{extension}` has no manual/{file}; its package embeds one with `helve::manual!()`");
    screen::out(declared(setup, &extension).await?.manual_file(file).ok_or_else(|| Exit::failed(missing))?);
    Ok(())
}
