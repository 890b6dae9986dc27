//! Merges the places that an extension's configuration and secrets come from.

use std::path::{Path, PathBuf};

use helve::__private::{SettingsSpec, SettingsType, Shared, branches, is_required, of_settings, types};
use helve::Args;
use serde_json::Value;

use super::{Document, shape};
use crate::text::unknown;

pub struct Sources<'a> {
    pub extension: &'a str,
    pub spec: &'a SettingsSpec,
    /// `capabilities.json`, and the path of this extension's `config` in it.
    pub base: Option<(&'a Document, Vec<String>)>,
    pub locked: &'a [String],
    pub config: Option<&'a Document>,
    pub secrets: Option<&'a Document>,
    pub env: &'a dyn Fn(&str) -> Option<String>,
}

pub struct Resolution {
    /// The configuration and the secrets, as the extension's own types.
    pub decoded: Result<(Shared, Shared), String>,
    pub config: Value,
    pub secrets: Value,
    /// What to redact, whether or not the settings are valid.
    pub secret_values: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn resolve(sources: Sources) -> Resolution {
    let mut config = Merged::new(sources.spec.config, false);
    config.add_config(&sources);
    let mut secrets = Merged::new(sources.spec.secrets, true);
    secrets.add_secrets(&sources);

    let mut secret_values = Vec::new();
    leaves(&secrets.values, &mut secret_values);
    let is_secret = |schema: &Value| schema["writeOnly"] == true;
    marked("", &config.schema, &config.values, &is_secret).iter().for_each(|(_, it)| leaves(it, &mut secret_values));
    sources.secrets.into_iter().for_each(|file| leaves(file.value(), &mut secret_values));

    let decoded = match (config.decode(&sources), secrets.decode(&sources)) {
        (Ok(config), Ok(secrets)) => Ok((config, secrets)),
        (Err(first), Err(second)) => Err(format!("{first}\n{second}")),
        (Err(fault), _) | (_, Err(fault)) => Err(fault),
    };
    let warnings = [config.warnings, secrets.warnings].concat();
    Resolution { decoded, config: config.values, secrets: secrets.values, secret_values, warnings }
}

/// The parts of a value whose schema has some mark, each with its dotted path below `place`.
pub fn marked<'a>(
    place: &str,
    schema: &Value,
    value: &'a Value,
    has_mark: &dyn Fn(&Value) -> bool,
) -> Vec<(String, &'a Value)> {
    let mut found: Vec<_> = branches(schema).iter().flat_map(|branch| marked(place, branch, value, has_mark)).collect();
    match value {
        _ if has_mark(schema) => found.push((place.to_owned(), value)),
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

#[derive(Clone)]
enum Origin<'a> {
    File(&'a Document, Vec<String>),
    Variable(String),
}

/// One type's values so far. A later layer replaces a top-level key whole.
struct Merged<'a> {
    kind: SettingsType,
    is_secret: bool,
    schema: Value,
    values: Value,
    origins: Vec<(String, Origin<'a>)>,
    warnings: Vec<String>,
}

impl<'a> Merged<'a> {
    fn new(kind: SettingsType, is_secret: bool) -> Self {
        let schema = of_settings(kind.schema);
        Self { kind, is_secret, schema, values: Args::new().into(), origins: Vec::new(), warnings: Vec::new() }
    }

    fn add_config(&mut self, sources: &Sources<'a>) {
        if let Some((file, under)) = &sources.base {
            self.add_file(file, under, &[]);
            let known: Vec<&str> = keys(&self.schema["properties"]).collect();
            for key in sources.locked.iter().filter(|key| !known.is_empty() && !known.contains(&key.as_str())) {
                let list = [&under[..under.len().saturating_sub(1)], &["locked".into()]].concat();
                let what = unknown("setting", key, known.iter().copied());
                self.warnings.push(format!("{}: `locked`: {what}", file.locate(&list)));
            }
        }
        sources.config.into_iter().for_each(|file| self.add_file(file, &[], sources.locked));
    }

    fn add_secrets(&mut self, sources: &Sources<'a>) {
        sources.secrets.into_iter().for_each(|file| self.add_file(file, &[], &[]));
        for (key, schema) in self.schema["properties"].as_object().into_iter().flatten() {
            let variable = secret_variable(sources.extension, key);
            let text = (sources.env)(&variable).filter(|text| !text.is_empty() && self.values.get(key).is_none());
            let Some(text) = text else { continue };
            let parsed = if types(schema).contains(&"string") { None } else { serde_json::from_str(&text).ok() };
            self.values[key] = parsed.unwrap_or(text.into());
            self.origins.push((key.clone(), Origin::Variable(variable)));
        }
    }

    fn add_file(&mut self, file: &'a Document, under: &[String], locked: &[String]) {
        let place = |path: &[String]| file.locate(&[under, path].concat());
        let mut layer = under.iter().fold(file.value(), |value, key| &value[key]).clone();
        for stray in shape::prune(&self.schema, &mut layer) {
            let place = place(&stray.path);
            // A secret pasted on the wrong side of the colon is a key.
            let nameless = format!("{place}: an unknown key is ignored{}", stray.hint());
            self.warnings.push(if self.is_secret { nameless } else { stray.describe(&place, "is ignored") });
        }
        let Value::Object(layer) = layer else { return };
        for (key, value) in layer.into_iter().filter(|(_, value)| !value.is_null()) {
            if locked.contains(&key) {
                let place = place(std::slice::from_ref(&key));
                self.warnings.push(format!("{place}: `{key}` is locked in capabilities.json, so this is ignored"));
            } else {
                self.values[&key] = value;
                self.origins.push((key, Origin::File(file, under.to_vec())));
            }
        }
    }

    fn decode(&self, sources: &Sources) -> Result<Shared, String> {
        let hinted = |faults| shape::with_hints(faults, &self.warnings);
        let is_missing = |key: &&str| is_required(&self.schema, key) && self.values.get(key).is_none();
        let missing: Vec<_> = keys(&self.schema["properties"]).filter(is_missing).collect();
        if !missing.is_empty() {
            return Err(hinted(missing.iter().map(|key| self.ask_for(key, sources)).collect::<Vec<_>>().join("\n")));
        }
        shape::check(&self.schema, &self.values, |path| self.place(path, sources)).map_err(hinted)?;
        let fields = self.values.as_object().cloned().unwrap_or_default();
        let decoded = crate::guard::catch(|| (self.kind.decode)(&fields));
        decoded.map_err(|_| format!("{}: decoding it panicked", self.place(&[], sources)))?.map_err(|error| {
            let path: Vec<String> = error.key.into_iter().collect();
            // An author's own `Deserialize` may say anything, the value included.
            let what = if self.is_secret { "its value is not valid".into() } else { shape::unquoted(&error.message) };
            shape::fault(&self.place(&path, sources), &path, &what)
        })
    }

    fn ask_for(&self, key: &str, sources: &Sources) -> String {
        let extension = sources.extension;
        if self.is_secret {
            let variable = secret_variable(extension, key);
            format!("the secret `{key}` is missing; store it with `secret {extension} {key}`, or set {variable}")
        } else if sources.locked.iter().any(|locked| locked == key) {
            format!("the setting `{key}` is missing; it is locked, so set it in capabilities.json")
        } else {
            format!("the setting `{key}` is missing; set it in {}", self.place(&[], sources))
        }
    }

    fn place(&self, path: &[String], sources: &Sources) -> String {
        let (file, name) = if self.is_secret { (sources.secrets, "secrets") } else { (sources.config, "config") };
        match self.origins.iter().rfind(|(key, _)| Some(key) == path.first()) {
            Some((_, Origin::File(file, under))) => file.locate(&[under, path].concat()),
            Some((_, Origin::Variable(variable))) => variable.clone(),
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
        Value::Array(items) => items.iter().for_each(|item| leaves(item, found)),
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| !shape::is_remark(key)).for_each(|(_, field)| leaves(field, found));
        }
        Value::Null | Value::Bool(_) => {}
    }
}
