//! Merges the places that an extension's configuration and secrets come from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use helve::__private::{SettingsSpec, SettingsType, Shared, branches, is_required, types};
use helve::Args;
use serde_json::Value;

use super::document::Document;
use super::error::{Fault, SettingsError};
use super::shape::{self, Stray};
use super::warning::{UnknownKey, UnknownKeys, Warning};

pub struct Sources<'a> {
    pub extension: &'a str,
    pub spec: &'a SettingsSpec,
    /// This extension's `config` in `capabilities.json`.
    pub base: Option<Layer<'a>>,
    pub locked: &'a [String],
    pub config: Option<&'a Document>,
    pub secrets: Option<&'a Document>,
    pub env: &'a dyn Fn(&str) -> Option<String>,
}

/// The settings that a file has under some keys.
#[derive(Clone)]
pub struct Layer<'a> {
    pub file: &'a Document,
    pub under: Vec<String>,
}

impl<'a> Layer<'a> {
    fn whole(file: &'a Document) -> Self {
        Self { file, under: Vec::new() }
    }

    fn locate(&self, path: &[String]) -> String {
        self.file.locate(&[&self.under, path].concat())
    }
}

/// An extension's configuration and secrets, as its own types.
pub struct ExtensionSettings {
    pub config: Shared,
    pub secrets: Shared,
}

pub struct Resolution {
    pub decoded: Result<ExtensionSettings, SettingsError>,
    pub config: Value,
    pub secrets: Value,
    /// What to redact, whether or not the settings are valid.
    pub secret_values: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn resolve(sources: Sources) -> Resolution {
    let mut config = Merged::new(sources.spec.config, Role::Config);
    config.add_config(&sources);
    let mut secrets = Merged::new(sources.spec.secrets, Role::Secrets);
    secrets.add_secrets(&sources);

    let mut secret_values = Vec::new();
    leaves(&secrets.values, &mut secret_values);
    for secret in marked("", &config.schema, &config.values, &|schema: &Value| schema["writeOnly"] == true) {
        leaves(secret.value, &mut secret_values);
    }
    if let Some(file) = sources.secrets {
        leaves(file.value(), &mut secret_values);
    }

    let decoded = match (config.decode(&sources), secrets.decode(&sources)) {
        (Ok(config), Ok(secrets)) => Ok(ExtensionSettings { config, secrets }),
        (Err(config), Err(secrets)) => {
            Err(SettingsError::ConfigAndSecrets { config: Box::new(config), secrets: Box::new(secrets) })
        }
        (Err(fault), _) | (_, Err(fault)) => Err(fault),
    };
    let warnings = config.warnings.iter().chain(&secrets.warnings).map(Warning::to_string).collect();
    Resolution { decoded, config: config.values, secrets: secrets.values, secret_values, warnings }
}

/// A part of a value whose schema has some mark.
pub struct Marked<'a> {
    /// Its dotted path.
    pub place: String,
    pub value: &'a Value,
}

/// The marked parts of the value at `place`.
pub fn marked<'a>(place: &str, schema: &Value, value: &'a Value, has_mark: &dyn Fn(&Value) -> bool) -> Vec<Marked<'a>> {
    let mut found: Vec<_> = branches(schema).iter().flat_map(|branch| marked(place, branch, value, has_mark)).collect();
    match value {
        _ if has_mark(schema) => found.push(Marked { place: place.to_owned(), value }),
        Value::Array(items) => {
            found.extend(items.iter().flat_map(|item| marked(place, &schema["items"], item, has_mark)))
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let schema = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                found.extend(marked(&format!("{place}.{key}"), schema, field, has_mark));
            }
        }
        _ => {}
    }
    found
}

/// The folder of an extension's settings, inside the agent's.
pub fn folder_of(extension: &str) -> PathBuf {
    Path::new("config/ext").join(extension)
}

/// An extension's `config` or `secrets` file, inside the agent's folder.
pub fn file_of(extension: &str, kind: &str) -> String {
    format!("config/ext/{extension}/{kind}.json")
}

/// The environment variable that holds a secret which `secrets.json` doesn't.
pub fn secret_variable(extension: &str, key: &str) -> String {
    format!("HELVE_{extension}_{key}").to_uppercase().replace(|c: char| !c.is_alphanumeric(), "_")
}

enum Origin<'a> {
    File(Layer<'a>),
    Variable(String),
}

#[derive(Clone, Copy)]
enum Role {
    Config,
    Secrets,
}

/// One type's values so far. A later layer replaces a top-level key whole.
struct Merged<'a> {
    kind: SettingsType,
    role: Role,
    schema: Value,
    values: Value,
    origins: HashMap<String, Origin<'a>>,
    warnings: Vec<Warning>,
}

impl<'a> Merged<'a> {
    fn new(kind: SettingsType, role: Role) -> Self {
        let schema = kind.described();
        Self { kind, role, schema, values: Args::new().into(), origins: HashMap::new(), warnings: Vec::new() }
    }

    fn add_config(&mut self, sources: &Sources<'a>) {
        if let Some(base) = &sources.base {
            self.add_layer(base, &[]);
            let known: Vec<String> = keys(&self.schema["properties"]).map(str::to_owned).collect();
            for key in sources.locked.iter().filter(|key| !known.is_empty() && !known.contains(key)) {
                let list = [&base.under[..base.under.len().saturating_sub(1)], &["locked".into()]].concat();
                let place = base.file.locate(&list);
                self.warnings.push(Warning::UnknownLock { place, key: key.clone(), known: known.clone() });
            }
        }
        if let Some(file) = sources.config {
            self.add_layer(&Layer::whole(file), sources.locked);
        }
    }

    fn add_secrets(&mut self, sources: &Sources<'a>) {
        if let Some(file) = sources.secrets {
            self.add_layer(&Layer::whole(file), &[]);
        }
        for (key, schema) in self.schema["properties"].as_object().into_iter().flatten() {
            let variable = secret_variable(sources.extension, key);
            let text = (sources.env)(&variable).filter(|text| !text.is_empty() && self.values.get(key).is_none());
            let Some(text) = text else { continue };
            let parsed = if types(schema).contains(&"string") { None } else { serde_json::from_str(&text).ok() };
            self.values[key] = parsed.unwrap_or(text.into());
            self.origins.insert(key.clone(), Origin::Variable(variable));
        }
    }

    fn add_layer(&mut self, layer: &Layer<'a>, locked: &[String]) {
        let mut values = layer.under.iter().fold(layer.file.value(), |value, key| &value[key]).clone();
        for Stray { path, nearest } in shape::prune(&self.schema, &mut values) {
            let place = layer.locate(&path);
            self.warnings.push(match self.role {
                Role::Config => Warning::UnknownKey(UnknownKey { place, path, nearest, fate: UnknownKeys::Ignored }),
                Role::Secrets => Warning::UnknownSecret { place, nearest },
            });
        }
        let Value::Object(values) = values else { return };
        for (key, value) in values.into_iter().filter(|(_, value)| !value.is_null()) {
            if locked.contains(&key) {
                self.warnings.push(Warning::Locked { place: layer.locate(std::slice::from_ref(&key)), key });
            } else {
                self.values[&key] = value;
                self.origins.insert(key, Origin::File(layer.clone()));
            }
        }
    }

    fn decode(&self, sources: &Sources) -> Result<Shared, SettingsError> {
        let is_missing = |key: &&str| is_required(&self.schema, key) && self.values.get(key).is_none();
        let missing = keys(&self.schema["properties"]).filter(is_missing);
        let missing: Vec<Fault> = missing.map(|key| self.missing(key.into(), sources)).collect();
        if !missing.is_empty() {
            return Err(SettingsError::invalid(missing, &self.warnings));
        }
        shape::check(&self.schema, &self.values, |path| self.place(path, sources), &self.warnings)?;

        let fields = self.values.as_object().cloned().unwrap_or_default();
        let Ok(decoded) = crate::guard::catch(|| (self.kind.decode)(&fields)) else {
            return Err(SettingsError::invalid(vec![Fault::Panicked { place: self.place(&[], sources) }], &[]));
        };
        decoded.map_err(|error| {
            let path: Vec<String> = error.key.into_iter().collect();
            let what = match self.role {
                Role::Config => shape::unquoted(&error.message),
                // An author's own `Deserialize` may say anything, the value included.
                Role::Secrets => "its value is not valid".into(),
            };
            SettingsError::invalid(vec![Fault::Value { place: self.place(&path, sources), path, what }], &[])
        })
    }

    fn missing(&self, key: String, sources: &Sources) -> Fault {
        match self.role {
            Role::Secrets => {
                let variable = secret_variable(sources.extension, &key);
                Fault::MissingSecret { key, extension: sources.extension.into(), variable }
            }
            Role::Config if sources.locked.contains(&key) => Fault::MissingAndLocked { key },
            Role::Config => Fault::Missing { key, place: self.place(&[], sources) },
        }
    }

    fn place(&self, path: &[String], sources: &Sources) -> String {
        let (file, name) = match self.role {
            Role::Config => (sources.config, "config"),
            Role::Secrets => (sources.secrets, "secrets"),
        };
        match path.first().and_then(|key| self.origins.get(key)) {
            Some(Origin::File(layer)) => layer.locate(path),
            Some(Origin::Variable(variable)) => variable.clone(),
            None => file.map_or_else(|| file_of(sources.extension, name), |it| it.locate(&[])),
        }
    }
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
}

fn leaves(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => found.push(text.clone()),
        Value::Number(number) => found.push(number.to_string()),
        Value::Array(items) => {
            for item in items {
                leaves(item, found);
            }
        }
        Value::Object(fields) => {
            for (_, field) in fields.iter().filter(|(key, _)| !shape::is_remark(key)) {
                leaves(field, found);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}
