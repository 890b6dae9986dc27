//! `themes/NAME.json`: the colours of the chat.

use std::collections::BTreeMap;

use clap::builder::styling::Style;
use helve_core::settings::Document;
use helve_core::text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::screen;
use super::tone::{self, Tone};
use crate::Agent;
use crate::facilities::plugin_folders;

const VERSION: u64 = 1;

#[derive(Deserialize, JsonSchema)]
struct Theme {
    version: Option<u64>,
    #[serde(alias = "colours")]
    colors: BTreeMap<String, String>,
}

/// Uses the theme that `agent.json` names. One that can't be read leaves the usual colours, with a warning.
pub(super) fn apply(agent: &Agent) {
    let name = agent.core().view().settings.agent.theme.clone();
    let styles = name.map(|name| read(agent, &name)).transpose().unwrap_or_else(|why| {
        screen::warn(format!("the theme isn't used: {why}"));
        None
    });
    tone::set_theme(styles.unwrap_or_default());
}

fn read(agent: &Agent, name: &str) -> helve::Result<Vec<(Tone, Style)>> {
    let options = &agent.core().options;
    let folders = options.folder.iter().cloned().chain(plugin_folders(options));
    let entries = folders.flat_map(|folder| folder.join("themes").read_dir().into_iter().flatten().flatten());
    let files = entries.filter_map(|it| Some((it.file_name().to_str()?.strip_suffix(".json")?.to_owned(), it.path())));
    let files: Vec<_> = files.collect();
    let unknown = || text::unknown("theme", name, files.iter().map(|(name, _)| name.as_str()));
    let (_, path) = files.iter().find(|(other, _)| other == name.trim_end_matches(".json")).ok_or_else(unknown)?;
    let file = Document::read(path, agent.limits())?.ok_or_else(unknown)?;
    let theme = file.decode::<Theme>();
    let version = theme.as_ref().map_or(file.value()["version"].as_u64(), |theme| theme.value.version);
    if version.is_some_and(|version| version != VERSION) {
        return Err(
            format!("{}: `version`: this agent reads version {VERSION}", file.locate(&["version".into()])).into()
        );
    }
    let mut styles = Vec::new();
    for (role, written) in theme?.value.colors {
        let place = file.locate(&["colors".into(), role.clone()]);
        let tone = tone::NAMED.iter().find(|(name, _)| *name == role).map(|(_, tone)| *tone);
        let tone = tone
            .ok_or_else(|| format!("{place}: {}", text::unknown("role", &role, tone::NAMED.map(|(name, _)| name))))?;
        let style = anstyle_git::parse(&written).map_err(|_| {
            format!("{place}: `{written}` is no style; write it like \"bold cyan\", \"208\" or \"#ff8800\"")
        })?;
        styles.push((tone, style));
    }
    Ok(styles)
}
