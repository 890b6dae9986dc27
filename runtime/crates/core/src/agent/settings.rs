//! An agent's own settings: `agent.json` and `capabilities.json`.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use helve::__private::SettingsSpec;
use helve::catalog::Wire;
use helve::model::{Dialect, Thinking};
use helve::{Args, FileTool, Mode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::errors::AgentFileError;
use super::facilities::Facilities;
use super::linked::Linked;
use super::options::Options;
use super::start_stop::nothing;
use crate::permissions::Permissions;
pub(super) use crate::settings::ExtensionSettings;
use crate::settings::{Decoded, Document, Layer, Sources, file_of, resolve};
use crate::{Limits, ids, text};

/// `agent.json`.
#[derive(Default, Deserialize, JsonSchema)]
pub struct AgentSettings {
    version: Option<u32>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    #[serde(default)]
    pub fallback_models: Vec<String>,
    pub thinking: Option<Thinking>,
    #[schemars(range(min = 0, max = 2))]
    pub temperature: Option<f64>,
    #[schemars(range(min = 1))]
    pub max_output_tokens: Option<u32>,
    pub profile: Option<String>,
    pub instructions: Option<String>,
    /// Names of files, such as `AGENTS.md`, that are read from the repository's root down to the working folder.
    #[serde(default)]
    pub instruction_files: Vec<String>,
    /// The name of a file in `themes/`.
    pub theme: Option<String>,
    pub language: Option<String>,
    /// For models that aren't given their own.
    pub context_window: Option<u64>,
    #[serde(default)]
    pub permissions: Permissions,
    #[serde(default)]
    pub(super) file_tools: Vec<FileTool>,
    #[serde(default)]
    pub(super) read_only_tools: Vec<String>,
    #[serde(default)]
    pub(super) read_only_hint_servers: Vec<String>,
    #[serde(default)]
    pub(super) providers: BTreeMap<String, ProviderSettings>,
    #[serde(default)]
    pub(super) limits: Limits,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ProviderSettings {
    pub(super) description: Option<String>,
    pub(super) api: Option<Wire>,
    pub(super) base_url: Option<String>,
    pub(super) key_env: Option<String>,
    pub(super) key_command: Option<KeyCommand>,
    pub(super) key_header: Option<String>,
    pub(super) headers: Option<BTreeMap<String, String>>,
    pub(super) body: Option<Args>,
    pub(super) cache_marks: Option<bool>,
    pub(super) models: Option<Vec<ModelSettings>>,
    pub(super) default_model: Option<String>,
    pub(super) dialect: Option<Dialect>,
    pub(super) max_tools: Option<usize>,
    /// The active one of `accounts`.
    pub(super) account: Option<String>,
    #[serde(default)]
    pub(super) accounts: BTreeMap<String, AccountSettings>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AccountSettings {
    pub(super) key_env: Option<String>,
    pub(super) key_command: Option<KeyCommand>,
    #[serde(default)]
    pub(super) models: Vec<ModelSettings>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum KeyCommand {
    /// For the system's shell.
    Line(String),
    /// A program and its arguments.
    Words(Vec<String>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum ModelSettings {
    Name(String),
    Described {
        name: String,
        title: Option<String>,
        enabled: Option<bool>,
        context_window: Option<u64>,
        output_limit: Option<u32>,
        capabilities: Option<Vec<String>>,
        prices: Option<PriceSettings>,
    },
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct PriceSettings {
    pub(super) input: f64,
    pub(super) output: f64,
    pub(super) cache_read: Option<f64>,
    pub(super) cache_write: Option<f64>,
}

/// `capabilities.json`.
#[derive(Default, Deserialize, JsonSchema)]
struct Capabilities {
    version: Option<u32>,
    default: Option<Switch>,
    #[serde(default)]
    extensions: BTreeMap<String, Policy>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Switch {
    On,
    Off,
}

/// What `capabilities.json` says of one extension.
#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Policy {
    pub enabled: Option<bool>,
    pub channel: Option<String>,
    config: Option<Args>,
    #[serde(default)]
    pub locked: Vec<String>,
    prefix: Option<String>,
    #[serde(default)]
    exclude: Vec<String>,
}

impl Policy {
    /// The name under which one of the extension's tools appears, unless it is excluded.
    pub(super) fn publishes<'a>(&self, tool: &'a str) -> Option<std::borrow::Cow<'a, str>> {
        let name = self.prefix.as_ref().map_or(tool.into(), |prefix| std::borrow::Cow::from(format!("{prefix}{tool}")));
        (!text::matches_any(&self.exclude, tool) && !text::matches_any(&self.exclude, &name)).then_some(name)
    }
}

impl ExtensionSettings {
    /// Those of an extension that takes none.
    pub(super) fn none() -> Self {
        Self { config: nothing(), secrets: nothing() }
    }
}

/// What the layers of an extension's settings add up to. The JSON is there even if it isn't valid.
pub(super) struct Layered {
    pub(super) decoded: Result<ExtensionSettings, AgentFileError>,
    pub(super) config: Value,
    pub(super) secrets: Value,
    pub(super) warnings: Vec<String>,
}

/// The two files that concern the whole agent.
#[derive(Default)]
pub struct AgentFiles {
    pub agent: AgentSettings,
    capabilities: Capabilities,
    document: Option<Document>,
    pub warnings: Vec<String>,
}

impl AgentFiles {
    pub(super) fn read(
        options: &Options,
        linked: &Linked,
        facilities: &dyn Facilities,
    ) -> Result<Self, AgentFileError> {
        let mut warnings = Vec::new();
        let document = options
            .document("agent.json", options.settings.as_ref(), &Limits::default())
            .map_err(AgentFileError::invalid)?;
        let agent: AgentSettings = decode(document.as_ref(), |agent: &AgentSettings| agent.version, &mut warnings)?;
        let document = options
            .document("capabilities.json", options.capabilities.as_ref(), &agent.limits)
            .map_err(AgentFileError::invalid)?;
        let capabilities = decode(document.as_ref(), |file: &Capabilities| file.version, &mut warnings)?;
        let dropped_in = LazyCell::new(|| facilities.names_dropped_in(options));
        for (name, policy) in &capabilities.extensions {
            let place =
                document.as_ref().map(|file| file.locate(&["extensions".into(), name.clone()])).unwrap_or_default();
            match linked.find(name) {
                Err(_) if linked.left_out.iter().any(|other| **other == **name) => {}
                Err(_) if dropped_in.contains(name) => {}
                Err(source) if policy.enabled == Some(true) => {
                    return Err(AgentFileError::NotLinked { place, extension: name.clone(), source });
                }
                Err(unknown) => warnings.push(format!("{place}: {unknown}")),
                Ok(_) => {}
            }
            if policy.channel.as_ref().is_some_and(|channel| !ids::is_safe_id(channel)) {
                return Err(AgentFileError::Channel { place });
            }
        }
        Ok(Self { agent, capabilities, document, warnings })
    }

    /// An extension's policy, with the host's and the defaults filled in.
    pub fn policy(&self, extension: &str, linked: &Linked) -> Policy {
        let listed = self.capabilities.extensions.get(extension);
        let mut policy = listed.cloned().unwrap_or_default();
        policy.enabled = policy.enabled.or(Some(self.capabilities.default != Some(Switch::Off)));
        policy.prefix = policy.prefix.or_else(|| linked.prefixes.get(extension).cloned());
        policy.exclude.extend(linked.excluded.get(extension).into_iter().flatten().cloned());
        policy
    }

    /// Layers an extension's settings.
    pub(super) fn resolve(
        &self,
        extension: &str,
        spec: &SettingsSpec,
        options: &Options,
        linked: &Linked,
    ) -> Result<Layered, AgentFileError> {
        let read = |kind: &str, given| {
            options.document(&file_of(extension, kind), given, &self.agent.limits).map_err(AgentFileError::invalid)
        };
        let secrets = read("secrets", options.secrets.get(extension))?;
        let config = read("config", options.configs.get(extension))?;
        let policy = self.policy(extension, linked);
        let inside = vec!["extensions".to_owned(), extension.to_owned(), "config".to_owned()];
        let resolution = resolve(Sources {
            extension,
            spec,
            base: self.document.as_ref().filter(|_| policy.config.is_some()).map(|file| Layer { file, under: inside }),
            locked: &policy.locked,
            config: config.as_ref(),
            secrets: secrets.as_ref(),
            env: &|name| linked.env(name),
        });
        for secret in &resolution.secret_values {
            linked.redactor.add(secret);
        }
        let decoded = resolution.decoded.map_err(AgentFileError::invalid);
        Ok(Layered { decoded, config: resolution.config, secrets: resolution.secrets, warnings: resolution.warnings })
    }
}

fn decode<T: Default + DeserializeOwned + JsonSchema>(
    document: Option<&Document>,
    version: fn(&T) -> Option<u32>,
    warnings: &mut Vec<String>,
) -> Result<T, AgentFileError> {
    let Some(document) = document else { return Ok(T::default()) };
    let Decoded { value: decoded, unknown_keys } = document.decode::<T>().map_err(AgentFileError::invalid)?;
    warnings.extend(unknown_keys.iter().map(ToString::to_string));
    match version(&decoded) {
        None | Some(1) => Ok(decoded),
        Some(version) => Err(AgentFileError::Version { place: document.locate(&["version".into()]), version }),
    }
}
