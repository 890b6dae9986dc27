//! Providers, their accounts and their models.

use std::sync::{Arc, PoisonError, RwLock};

use super::Credential;
use crate::model::{Dialect, Provider, Usage};
use crate::{Args, Result};

/// An HTTP API that the runtime speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wire {
    /// OpenAI's Responses.
    OpenAi,
    /// OpenAI's Chat Completions, which most other servers speak too.
    #[default]
    OpenAiCompatible,
    /// Anthropic's Messages.
    Anthropic,
    /// Gemini's `generateContent`.
    Gemini,
    /// Ollama's own API.
    Ollama,
}

named!(Wire {
    OpenAi = "openai",
    OpenAiCompatible = "openai-compatible",
    Anthropic = "anthropic",
    Gemini = "gemini",
    Ollama = "ollama",
});

type Wrapper = dyn Fn(Arc<dyn Provider>) -> Arc<dyn Provider> + Send + Sync;

/// A source of models.
///
/// ```
/// use helve::catalog::{Credential, Model, ProviderDefinition, Wire};
///
/// let lab = ProviderDefinition::new("lab", Wire::OpenAiCompatible)
///     .with_base_url("http://127.0.0.1:8080/v1")
///     .with_credential(Credential::Env("LAB_KEY".into()))
///     .with_models([Model::new("small").with_context_window(8192)]);
/// ```
#[derive(Clone, Default)]
pub struct ProviderDefinition {
    key: String,
    description: String,
    wire: Wire,
    base_url: Option<String>,
    credential: Credential,
    headers: Vec<(String, String)>,
    models: Vec<Model>,
    default_model: Option<String>,
    active_account: Option<String>,
    dialect: Option<Dialect>,
    max_tools: Option<usize>,
    body: Args,
    key_header: Option<String>,
    has_cache_marks: Option<bool>,
    own: Option<Arc<dyn Provider>>,
    wrappers: Vec<Arc<Wrapper>>,
}

opaque_debug!(ProviderDefinition, key, wire);

impl ProviderDefinition {
    /// A provider that speaks one of the known APIs.
    pub fn new(key: impl Into<String>, wire: Wire) -> Self {
        Self { key: key.into(), wire, ..Self::default() }
    }

    /// A provider of one's own.
    pub fn custom(key: impl Into<String>, provider: impl Provider) -> Self {
        Self { key: key.into(), own: Some(Arc::new(provider)), ..Self::default() }
    }

    /// Puts something around the provider, to see or change its requests and replies.
    #[must_use]
    pub fn wrap<P: Provider>(mut self, wrap: impl Fn(Arc<dyn Provider>) -> P + Send + Sync + 'static) -> Self {
        self.wrappers.push(Arc::new(move |inner| Arc::new(wrap(inner))));
        self
    }

    properties! {
        /// The part of a model's id before the slash.
        text key;
        /// What it is.
        text description / with_description;
        /// The API that it speaks.
        copy wire / with_wire: Wire;
        /// Its address, unless the API's usual one applies.
        maybe_text base_url / with_base_url;
        /// Its key, unless an account is in use.
        value credential / with_credential: Credential;
        /// The header that carries the key, unless the API's usual one does. In `Authorization` it follows `Bearer`.
        maybe_text key_header / with_key_header;
        /// HTTP headers for every request. `${NAME}` in a value stands for that environment variable.
        list headers / with_headers: (String, String);
        /// Further top-level fields of every request's body. A null removes one of Helve's.
        value body / with_body: Args;
        /// Whether Chat Completions requests mark what to cache, unless what the server tells of the model decides.
        maybe_copy has_cache_marks / with_cache_marks: bool;
        /// Its models.
        list models / with_models: Model;
        /// The name of the model to use when nobody chooses.
        maybe_text default_model / with_default_model;
        /// The account to use, unless that is its first.
        maybe_text active_account / with_active_account;
        /// The dialect of its schemas, unless the API's usual one applies.
        maybe_copy dialect / with_dialect: Dialect;
        /// The most tools that a request may have, unless the API's usual limit applies.
        maybe_copy max_tools / with_max_tools: usize;
    }

    /// The provider, if it isn't one of the known APIs.
    #[doc(hidden)]
    #[inline]
    pub fn __own(&self) -> Option<Arc<dyn Provider>> {
        self.own.clone()
    }

    #[doc(hidden)]
    #[inline]
    pub fn __wrapped(&self, inner: Arc<dyn Provider>) -> Arc<dyn Provider> {
        self.wrappers.iter().fold(inner, |inner, wrap| wrap(inner))
    }
}

/// A named credential of one provider. Clones share the credential.
///
/// One account of a provider is active at a time, and `--account` chooses it.
///
/// ```
/// use helve::catalog::{Account, Credential};
///
/// let work = Account::new("anthropic", "work", Credential::Env("WORK_ANTHROPIC_KEY".into()));
/// let contribution = helve::Contribution::new().item(work);
/// ```
#[derive(Clone, Debug)]
pub struct Account {
    qualified_name: String,
    provider: String,
    name: String,
    credential: Arc<RwLock<Credential>>,
    models: Vec<Model>,
}

impl Account {
    /// An account of the provider with this key.
    pub fn new(provider: impl Into<String>, name: impl Into<String>, credential: Credential) -> Self {
        let (provider, name): (String, String) = (provider.into(), name.into());
        let credential = Arc::new(RwLock::new(credential));
        Self { qualified_name: format!("{provider}/{name}"), provider, name, credential, models: Vec::new() }
    }

    properties! {
        /// Its id: `provider/name`.
        text qualified_name;
        /// Its provider's key.
        text provider;
        /// Its name, as `--account` takes it.
        text name;
        /// Its own models. If there are none, it has the provider's.
        list models / with_models: Model;
    }

    /// Its credential.
    #[inline]
    pub fn credential(&self) -> Credential {
        self.credential.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Gives it a new token, from the next request on. No catalog is replayed.
    #[inline]
    pub fn set_credential(&self, credential: Credential) {
        *self.credential.write().unwrap_or_else(PoisonError::into_inner) = credential;
    }

    #[inline]
    pub(super) fn check_name(&self) -> Result<()> {
        match self.name.trim() {
            "" => Err(format!("an account of `{}` has a blank id", self.provider).into()),
            _ => Ok(()),
        }
    }
}

/// A model. Models aren't registered: they come from the providers that have credentials.
///
/// Helve reads nothing from a name, so say here what the provider doesn't tell.
///
/// ```
/// use helve::catalog::{Model, Prices};
///
/// let small = Model::new("small").with_context_window(32_768).with_prices(Prices::new(0.2, 0.6));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    qualified_name: String,
    name: String,
    title: Option<String>,
    is_enabled: bool,
    context_window: Option<u64>,
    output_limit: Option<u32>,
    capabilities: Option<Vec<String>>,
    prices: Option<Prices>,
}

impl Model {
    /// The model that its provider knows by this name.
    pub fn new(name: impl Into<String>) -> Self {
        let name: String = name.into();
        Self { qualified_name: name.clone(), name, is_enabled: true, ..Self::default() }
    }

    /// Says whose model it is. The catalog does this for the models in a provider's list.
    #[inline]
    #[must_use]
    pub fn with_provider(mut self, provider: &str) -> Self {
        self.qualified_name = format!("{provider}/{}", self.name);
        self
    }

    properties! {
        /// Its id in the catalog: `provider/name`.
        text qualified_name;
        /// Its name at its provider.
        text name;
        /// Its name for people.
        maybe_text title / with_title;
        /// Whether it can be picked when nobody has chosen.
        copy is_enabled / with_enabled: bool;
        /// How many tokens it takes in. Sessions compact near this.
        maybe_copy context_window / with_context_window: u64;
        /// How many tokens a reply may have.
        maybe_copy output_limit / with_output_limit: u32;
        /// Which of `tools`, `images`, `documents`, `thinking` and `structured_output` it has, if not all. It is sent
        /// none of the rest.
        maybe_list capabilities / with_capabilities: String;
        /// What it costs.
        maybe_copy prices / with_prices: Prices;
    }
}

/// What a million tokens cost.
///
/// The currency is yours: a budget of cost is in the same one.
///
/// ```
/// let prices = helve::catalog::Prices::new(3.0, 15.0).with_cache_read(0.3);
/// assert_eq!(prices.cost(&helve::model::Usage::default().with_output(2_000_000)), 30.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

impl Prices {
    /// Prices with cached input costing what other input does.
    #[inline]
    pub fn new(input: f64, output: f64) -> Self {
        Self { input, output, cache_read: input, cache_write: input }
    }

    properties! {
        /// For input.
        copy input: f64;
        /// For output.
        copy output: f64;
        /// For input read from the cache.
        copy cache_read / with_cache_read: f64;
        /// For input written to the cache.
        copy cache_write / with_cache_write: f64;
    }

    /// What this usage costs.
    #[inline]
    pub fn cost(&self, usage: &Usage) -> f64 {
        let fresh = usage.input().saturating_sub(usage.cache_read()).saturating_sub(usage.cache_write());
        let cached = usage.cache_read() as f64 * self.cache_read + usage.cache_write() as f64 * self.cache_write;
        (fresh as f64 * self.input + cached + usage.output() as f64 * self.output) / 1e6
    }
}
