//! A model that can be asked, with all that settings, its provider and its refusals say of it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use helve::Secret;
use helve::catalog::{Model, Prices, ProviderDefinition};
use helve::model::{Provider, ProviderError, Request, Usage};
use helve_core::agent::{AgentCore, ChosenModel, View};
use helve_core::guard;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::addressing::{self, Addressed};
use super::apis::BuiltIn;
use super::tokens::Tokens;
use crate::{Error, ErrorKind};

/// How long a provider gets to describe a model.
const LOOKUP_TIME: Duration = Duration::from_secs(2);

/// What all agents of a host share.
#[derive(Default)]
struct Models {
    built_in: BuiltIn,
    /// By the model's id and address.
    facts: Mutex<HashMap<[String; 2], Arc<Facts>>>,
}

#[derive(Default)]
struct Facts {
    told: OnceCell<Option<Model>>,
    /// The windows that overflows named, each by the one in the settings that it proved wrong.
    corrected: Mutex<HashMap<Option<u64>, u64>>,
}

pub(crate) struct ReadyModel {
    chosen: ChosenModel,
    pub(crate) provider: Arc<dyn Provider>,
    facts: Arc<Facts>,
    /// That of `agent.json`.
    agents_window: Option<u64>,
    /// That of `--base-url`, if it is meant for this model.
    given_url: Option<String>,
}

impl ReadyModel {
    /// Fails if it has no key. Its provider is asked about it, unless that has been done.
    ///
    /// `--base-url` is for the provider of the `main` model. A fallback's or a sub-agent's key must not go there.
    pub(crate) async fn new(
        agent: &AgentCore,
        view: &View,
        chosen: ChosenModel,
        main: &ChosenModel,
    ) -> Result<Self, Error> {
        let given_url = agent.options.base_url.clone().filter(|_| main.definition.key() == chosen.definition.key());
        let models = agent.linked.models.get_or_init(|| Arc::new(Models::default()));
        let models: &Models = models.downcast_ref().expect("only this fills the cell");
        let definition = &chosen.definition;
        let built = guard::attempt(|| {
            let inner = definition.__own().map_or_else(|| models.built_in.speak(definition.wire()), Ok)?;
            Ok((definition.__wrapped(inner.clone()), inner))
        });
        let (provider, inner) = built.map_err(|error| ErrorKind::Configuration.caused_by(error))?;
        let question = Request::default().with_model(chosen.model.name());
        let question = addressing::address(agent, &chosen, given_url.as_deref(), question).await?.request;
        let key = [chosen.model.qualified_name(), question.base_url().unwrap_or_default()].map(String::from);
        let facts = models.facts.lock().entry(key).or_default().clone();
        // The error is one that took no time, and may be gone at the next run.
        let _ = facts.told.get_or_try_init(|| look_up(&provider, &inner, &question)).await;
        Ok(Self { chosen, provider, facts, agents_window: view.settings.agent.context_window, given_url })
    }

    /// Its id: `provider/name`.
    pub(crate) fn id(&self) -> &str {
        self.chosen.model.qualified_name()
    }

    pub(crate) fn name(&self) -> &str {
        self.chosen.model.name()
    }

    pub(crate) fn definition(&self) -> &ProviderDefinition {
        &self.chosen.definition
    }

    /// What settings say of it.
    pub(crate) fn as_set(&self) -> &Model {
        &self.chosen.model
    }

    /// What its provider says of it.
    pub(crate) fn as_told(&self) -> Option<&Model> {
        self.facts.told.get()?.as_ref()
    }

    /// `None` if nobody says that it lacks any.
    pub(crate) fn capabilities(&self) -> Option<&[String]> {
        self.as_set().capabilities().or_else(|| self.as_told()?.capabilities())
    }

    pub(crate) fn can(&self, capability: &str) -> bool {
        self.capabilities().is_none_or(|has| has.iter().any(|name| name == capability))
    }

    /// The window that settings give it.
    pub(crate) fn window_as_set(&self) -> Option<u64> {
        self.as_set().context_window().or(self.agents_window)
    }

    /// Settings win over what is told, and a refusal over both.
    pub(crate) fn window(&self) -> Option<u64> {
        let believed = self.window_as_set().or_else(|| self.as_told()?.context_window());
        self.facts.corrected.lock().get(&self.window_as_set()).copied().or(believed)
    }

    pub(crate) fn learn_window(&self, window: u64) {
        if self.window().is_none_or(|believed| window < believed) {
            self.facts.corrected.lock().insert(self.window_as_set(), window);
        }
    }

    /// The limit to send for one that is wanted. What is only told is no reason to send any.
    pub(crate) fn max_tokens(&self, wanted: Option<u32>) -> Option<u32> {
        let limit = self.as_set().output_limit();
        let most = limit.or_else(|| self.as_told()?.output_limit()).unwrap_or(u32::MAX);
        wanted.map(|wanted| wanted.min(most)).or(limit)
    }

    pub(crate) fn prices(&self) -> Option<Prices> {
        self.as_set().prices().or_else(|| self.as_told()?.prices())
    }

    /// Prices in settings win, then the cost that came with the reply, then the prices that were told.
    pub(crate) fn priced(&self, usage: Usage) -> Usage {
        let prices = if usage.cost().is_some() { self.as_set().prices() } else { self.prices() };
        let cost = prices.map(|prices| prices.cost(&usage)).filter(|cost| cost.is_finite());
        cost.map_or(usage, |cost| usage.with_cost(cost))
    }

    pub(crate) async fn addressed(&self, agent: &AgentCore, mut request: Request) -> Result<Addressed, Error> {
        if let Some(window) = self.window().filter(|_| request.context_window().is_none()) {
            request = request.with_context_window(window);
        }
        addressing::address(agent, &self.chosen, self.given_url.as_deref(), request).await
    }

    pub(crate) async fn forget_token(&self, agent: &AgentCore, refused: &Secret) {
        Tokens::of(agent).forget(addressing::holder(&self.chosen), refused).await;
    }
}

/// A wrapper that doesn't pass the question on hides nothing.
async fn look_up(
    outer: &Arc<dyn Provider>,
    inner: &Arc<dyn Provider>,
    question: &Request,
) -> Result<Option<Model>, ProviderError> {
    let asked = guard::catch_future(async {
        match outer.describe(question).await? {
            None if !Arc::ptr_eq(outer, inner) => inner.describe(question).await,
            told => Ok(told),
        }
    });
    match tokio::time::timeout(LOOKUP_TIME, asked).await {
        Ok(Ok(Err(error))) if error.is_transient() => Err(error),
        Ok(Ok(told)) => Ok(told.unwrap_or_default()),
        Ok(Err(_)) | Err(_) => Ok(None),
    }
}
