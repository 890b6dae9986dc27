//! What is particular to the catalogs of providers, accounts and models.

use std::sync::Arc;

use helve::__private::Occasion;
use helve::Secret;
use helve::catalog::{Account, Catalog, Credential, Item, Model, Origin, Prices, ProviderDefinition, Wire};
use helve::model::{Provider, Request};

use super::AgentCore;
use super::built_in_providers::is_redirected;
use super::composition::Composition;
use super::errors::{MissingKey, UnknownName};
use super::settings::{AgentSettings, ModelSettings, ProviderSettings};
use super::view::View;
use crate::catalog::{Ledger, replay};
use crate::{Error, ErrorKind, guard, text};

/// The model of one run, and how to reach it.
pub struct ChosenModel {
    pub model: Model,
    pub definition: Arc<ProviderDefinition>,
    account: Option<Arc<Account>>,
}

/// Registers what `agent.json` says. An entry for a provider that exists changes only what it names.
pub(super) fn register_settings(settings: &AgentSettings, ledger: &mut Ledger, faults: &mut Vec<String>) {
    for (key, entry) in &settings.providers {
        let known =
            ledger.registered::<ProviderDefinition>().map(|(_, known)| known).filter(|known| known.key() == key).last();
        let base = known.map_or_else(|| ProviderDefinition::new(key, Wire::default()), Arc::unwrap_or_clone);
        ledger.register(&Origin::Settings, configured(base, entry));
        for (name, account) in &entry.accounts {
            let credential = account.key_env.clone().map_or(Credential::None, Credential::Env);
            let account = Account::new(key, name, credential).with_models(account.models.iter().map(model));
            match account.check() {
                Ok(()) => ledger.register(&Origin::Settings, account),
                Err(why) => faults.push(format!("agent.json: {why}")),
            }
        }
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
    it = maybe(it, entry.key_env.clone().map(Credential::Env), ProviderDefinition::with_credential);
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
        agent.linked.redactor.add_credentials(provider.headers());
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
    /// The key, if the credential is one. The redactor learns it.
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

    pub fn use_account(&self, provider: &str, account: &str) -> Result<(), UnknownName> {
        self.view().check_account(&format!("{provider}/{account}"))?;
        self.composition.lock().accounts.insert(provider.to_owned(), account.to_owned());
        self.invalidate();
        Ok(())
    }
}

impl ChosenModel {
    /// `speak` gives the provider of one of the known APIs.
    pub fn provider(&self, speak: fn(Wire) -> helve::Result<Arc<dyn Provider>>) -> Result<Arc<dyn Provider>, Error> {
        guard::attempt(|| self.definition.__build(speak)).map_err(|error| ErrorKind::Configuration.caused_by(error))
    }

    pub fn can(&self, capability: &str) -> bool {
        self.model.capabilities().is_none_or(|has| has.iter().any(|name| name == capability))
    }

    /// Adds the address, the headers and the key, which is read anew so that a fresh token counts.
    pub fn addressed(&self, agent: &AgentCore, request: Request) -> Result<Request, Error> {
        let credential =
            self.account.as_ref().map_or_else(|| self.definition.credential().clone(), |it| it.credential());
        let key = match agent.key(&credential) {
            // A server that the person points us at may well need none.
            Err(_) if agent.options.base_url.is_some() => None,
            Err(_) if self.account.is_none() && is_redirected(&self.definition) => None,
            key => key.map_err(|missing| {
                let message = format!("`{}` needs a key; {missing}", self.definition.key());
                ErrorKind::Configuration.because(message).with_source(missing)
            })?,
        };
        let base_url = agent.options.base_url.as_deref().or(self.definition.base_url());
        let is_set =
            |request: &Request, name: &str| request.headers().iter().any(|(other, _)| other.eq_ignore_ascii_case(name));
        let request = self.definition.headers().iter().fold(request, |request, (name, value)| {
            if is_set(&request, name) { request } else { request.with_header(name, value) }
        });
        Ok(maybe(maybe(request, base_url, Request::with_base_url), key, Request::with_api_key))
    }
}
