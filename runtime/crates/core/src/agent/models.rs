//! What is particular to the catalogs of providers, accounts and models.

use std::sync::Arc;

use helve::__private::Occasion;
use helve::Secret;
use helve::catalog::{Account, Catalog, Credential, Item, Model, Origin, Prices, ProviderDefinition, Wire};

use super::AgentCore;
use super::built_in_providers::{gateways, is_idle_gateway, is_redirected};
use super::composition::Composition;
use super::errors::{MissingKey, UnknownName};
use super::settings::{AgentSettings, KeyCommand, ModelSettings, ProviderSettings};
use super::view::View;
use crate::catalog::{Ledger, replay};
use crate::{Error, ErrorKind, text};

/// The model of one run, and how to reach it.
#[derive(Clone)]
pub struct ChosenModel {
    pub model: Model,
    pub definition: Arc<ProviderDefinition>,
    pub account: Option<Arc<Account>>,
}

/// Registers what `agent.json` says. An entry for a provider that exists changes only what it names.
pub(super) fn register_settings(settings: &AgentSettings, ledger: &mut Ledger, faults: &mut Vec<String>) {
    register_gateways(settings, ledger);
    for (key, entry) in &settings.providers {
        let known =
            ledger.registered::<ProviderDefinition>().map(|(_, known)| known).filter(|known| known.key() == key).last();
        let base = known.map_or_else(|| ProviderDefinition::new(key, Wire::default()), Arc::unwrap_or_clone);
        ledger.register(&Origin::Settings, configured(base, entry));
        for (name, account) in &entry.accounts {
            let credential = credential(account.key_env.as_ref(), account.key_command.as_ref()).unwrap_or_default();
            let account = Account::new(key, name, credential).with_models(account.models.iter().map(model));
            match account.check() {
                Ok(()) => ledger.register(&Origin::Settings, account),
                Err(why) => faults.push(format!("agent.json: {why}")),
            }
        }
    }
}

/// A row yields whole to anyone's provider of its name, so that its key goes to no other address.
fn register_gateways(settings: &AgentSettings, ledger: &mut Ledger) {
    for row in gateways() {
        let is_set_up = settings.providers.get(row.key()).is_some_and(|it| it.base_url.is_some() || it.api.is_some());
        if !is_set_up && !ledger.registered::<ProviderDefinition>().any(|(_, other)| other.key() == row.key()) {
            ledger.register(&Origin::BuiltIn, row);
        }
    }
}

/// A command wins over a variable.
fn credential(variable: Option<&String>, command: Option<&KeyCommand>) -> Option<Credential> {
    const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    match command {
        Some(KeyCommand::Line(line)) => Some(Credential::Command([SHELL[0], SHELL[1], line].map(String::from).into())),
        Some(KeyCommand::Words(words)) => Some(Credential::Command(words.clone())),
        None => variable.cloned().map(Credential::Env),
    }
}

/// Applies a builder method if the setting is there.
fn maybe<T, V>(item: T, value: Option<V>, with: impl FnOnce(T, V) -> T) -> T {
    match value {
        Some(value) => with(item, value),
        None => item,
    }
}

fn configured(mut it: ProviderDefinition, entry: &ProviderSettings) -> ProviderDefinition {
    it = maybe(it, entry.description.as_ref(), ProviderDefinition::with_description);
    it = maybe(it, entry.api, ProviderDefinition::with_wire);
    it = maybe(it, entry.base_url.as_ref(), ProviderDefinition::with_base_url);
    it = maybe(it, credential(entry.key_env.as_ref(), entry.key_command.as_ref()), ProviderDefinition::with_credential);
    it = maybe(it, entry.key_header.as_ref(), ProviderDefinition::with_key_header);
    it = maybe(it, entry.cache_marks, ProviderDefinition::with_cache_marks);
    let body = it.body().clone().into_iter().chain(entry.body.clone().unwrap_or_default()).collect();
    it = it.with_body(body);
    it = maybe(it, entry.headers.clone(), ProviderDefinition::with_headers);
    it = maybe(it, entry.models.as_ref().map(|models| models.iter().map(model)), ProviderDefinition::with_models);
    it = maybe(it, entry.default_model.as_ref(), ProviderDefinition::with_default_model);
    it = maybe(it, entry.dialect, ProviderDefinition::with_dialect);
    it = maybe(it, entry.max_tools, ProviderDefinition::with_max_tools);
    maybe(it, entry.account.as_ref(), ProviderDefinition::with_active_account)
}

fn model(entry: &ModelSettings) -> Model {
    match entry {
        ModelSettings::Name(name) => Model::new(name),
        ModelSettings::Described { name, title, enabled, context_window, output_limit, capabilities, prices } => {
            let prices = prices.as_ref().map(|it| {
                let prices = maybe(Prices::new(it.input, it.output), it.cache_read, Prices::with_cache_read);
                maybe(prices, it.cache_write, Prices::with_cache_write)
            });
            let mut it = maybe(Model::new(name), title.as_ref(), Model::with_title);
            it = maybe(it, *enabled, Model::with_enabled);
            it = maybe(it, *context_window, Model::with_context_window);
            it = maybe(it, *output_limit, Model::with_output_limit);
            it = maybe(it, capabilities.clone(), Model::with_capabilities);
            maybe(it, prices, Model::with_prices)
        }
    }
}

pub(super) fn build(view: &mut View, agent: &AgentCore, composition: &Composition, ledger: &mut Ledger) {
    view.providers = ledger.build(&mut view.faults);
    view.accounts = ledger.build(&mut view.faults);
    let mut models = Catalog::default();
    for entry in view.providers.entries() {
        let provider = entry.item();
        let accounts: Vec<&Arc<Account>> =
            view.accounts.entries().map(|it| it.item()).filter(|it| it.provider() == provider.key()).collect();
        if accounts.is_empty() && is_idle_gateway(entry) {
            continue;
        }
        let wishes = [
            agent.options.account.as_deref(),
            composition.accounts.get(provider.key()).map(String::as_str),
            provider.active_account(),
        ];
        let wished = wishes.into_iter().flatten().find_map(|wish| accounts.iter().find(|it| is_named(it, wish)));
        let account = wished.or(accounts.first()).map(|account| Arc::clone(account));
        // Every key is looked up, so that the redactor knows those of idle accounts too.
        for account in &accounts {
            let _ = agent.key(&account.credential());
        }
        agent.linked.redactor.add_credentials(provider.headers().iter().filter(|(_, value)| !value.contains("${")));
        let own_key = agent.key(provider.credential());
        let key = account.as_ref().map_or(own_key, |account| agent.key(&account.credential()));
        if key.is_ok() || (account.is_none() && is_redirected(provider)) {
            let own = account.as_ref().map(|account| account.models()).filter(|own| !own.is_empty());
            for model in own.unwrap_or(provider.models()) {
                models.__stack(Arc::new(model.clone().with_provider(provider.key())), entry.origin().clone());
            }
        }
        view.active_accounts.extend(account.map(|account| (provider.key().to_owned(), account)));
    }
    view.models = replay(&ledger.transforms, Arc::new(models), &Occasion::default(), &mut view.faults);
    if ledger.registered::<Model>().next().is_some() {
        view.faults.push("a model can't be registered by itself; put it in its provider's or account's list".into());
    }
}

fn is_named(account: &Account, name: &str) -> bool {
    account.name() == name || account.qualified_name() == name
}

impl View {
    /// The model that was asked for, as `provider/model` or just `provider`, or else the default.
    pub fn choose_model(&self, wish: Option<&str>) -> Result<ChosenModel, Error> {
        let fallback = || self.providers.list().find_map(|provider| self.usual_model(provider));
        let default = || {
            self.models.default_item().filter(|model| model.is_enabled()).or_else(fallback).map(Model::qualified_name)
        };
        let Some(id) = wish.or(self.settings.agent.model.as_deref()).or_else(default) else {
            return Err(ErrorKind::NoModel.because(
                "no model is set up. Pass `--model PROVIDER/MODEL` or set \"model\" in agent.json, and put the provider's key in its \
                 usual variable, such as ANTHROPIC_API_KEY. A local server needs no key: \
                 `--model openai-compatible/NAME --base-url http://127.0.0.1:8080/v1`",
            ));
        };
        let (key, name) = id.split_once('/').unwrap_or((id, ""));
        let Some(definition) = self.providers.entry(key).map(|entry| entry.item().clone()) else {
            let unknown = text::unknown("provider", key, self.providers.list().map(ProviderDefinition::key));
            return Err(ErrorKind::Configuration.because(format!("a model is written PROVIDER/MODEL, and {unknown}")));
        };
        let model = match name {
            "" => self.usual_model(&definition).cloned().ok_or_else(|| {
                ErrorKind::Configuration.because(format!("`{key}` has no default model; write it as `{key}/MODEL`"))
            })?,
            _ => self.models.get(id).cloned().unwrap_or_else(|| Model::new(name).with_provider(key)),
        };
        Ok(ChosenModel { model, definition, account: self.active_accounts.get(key).cloned() })
    }

    /// The provider's default where the account offers it, or else the account's first.
    fn usual_model(&self, provider: &ProviderDefinition) -> Option<&Model> {
        let is_offered =
            |model: &&Model| model.is_enabled() && model.qualified_name().split('/').next() == Some(provider.key());
        let offered = || self.models.list().filter(is_offered);
        offered().find(|model| Some(model.name()) == provider.default_model()).or_else(|| offered().next())
    }

    pub fn check_account(&self, name: &str) -> Result<(), UnknownName> {
        if self.accounts.list().any(|account| is_named(account, name)) {
            return Ok(());
        }
        Err(UnknownName::new("account", name, self.accounts.list().map(Account::qualified_name)))
    }
}

impl AgentCore {
    /// The key, if the credential is or names one. The redactor learns it.
    pub fn key(&self, credential: &Credential) -> Result<Option<Secret>, MissingKey> {
        let key = match credential {
            Credential::Env(name) => {
                let value = self.linked.env(name).ok_or_else(|| MissingKey { variable: name.clone() })?;
                let key = Secret::new(value.trim());
                self.linked.redactor.add_guessed(name, key.expose());
                key
            }
            Credential::Key(key) => {
                self.linked.redactor.add(key.expose());
                key.clone()
            }
            _ => return Ok(None),
        };
        Ok(Some(key))
    }

    /// Whether the key could be had. The redactor doesn't learn it.
    pub fn has_key(&self, credential: &Credential) -> bool {
        !matches!(credential, Credential::Env(name) if self.linked.env(name).is_none())
    }

    pub fn use_account(&self, provider: &str, account: &str) -> Result<(), UnknownName> {
        self.view().check_account(&format!("{provider}/{account}"))?;
        self.composition.lock().accounts.insert(provider.to_owned(), account.to_owned());
        self.invalidate();
        Ok(())
    }
}
