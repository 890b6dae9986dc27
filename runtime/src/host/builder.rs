use std::any::{Any, TypeId};
use std::sync::Arc;

use helve::catalog::ProviderDefinition;
use helve::{Contribution, Extension};

use super::{Host, Inner};
use crate::agent::{Declared, Linked};
use crate::pipeline::{Approver, UserInterface};
use crate::store::Store;
use crate::{Error, ErrorKind, text};

/// Describes a [`Host`]. Once any extension is chosen, only the chosen ones are used.
#[derive(Default)]
#[must_use]
pub struct HostBuilder {
    linked: Linked,
    /// `None` for all.
    chosen: Option<Vec<Choice>>,
    approver: Option<Arc<dyn Approver>>,
    ui: Option<Arc<dyn UserInterface>>,
    store: Option<Arc<dyn Store>>,
}

enum Choice {
    Type(TypeId),
    Name(String),
}

impl Choice {
    fn picks(&self, declared: &Declared) -> bool {
        match self {
            Self::Type(id) => declared.spec.is_some_and(|spec| spec.id == *id),
            Self::Name(name) => *declared.name == **name,
        }
    }
}

impl HostBuilder {
    /// Chooses the extension of this type.
    pub fn extension<T: Extension>(mut self) -> Self {
        self.chosen.get_or_insert_default().push(Choice::Type(T::ID));
        self
    }

    /// Chooses the extension of this name.
    pub fn extension_named(mut self, extension: impl Into<String>) -> Self {
        self.chosen.get_or_insert_default().push(Choice::Name(extension.into()));
        self
    }

    /// Chooses an extension, and has all agents use this instance instead of creating one each.
    pub fn instance<T: Extension>(mut self, instance: T) -> Self {
        self.linked.instances.insert(T::ID, Arc::new(instance));
        self.extension::<T>()
    }

    /// Uses no extensions but those that are chosen, even if none is.
    pub fn no_extensions(mut self) -> Self {
        self.chosen.get_or_insert_default();
        self
    }

    /// Puts this text, as it is, before the names of an extension's tools.
    pub fn prefix(mut self, extension: impl Into<String>, prefix: impl Into<String>) -> Self {
        self.linked.prefixes.insert(extension.into(), prefix.into());
        self
    }

    /// Leaves out those of an extension's tools that match these patterns.
    pub fn exclude(mut self, extension: impl Into<String>, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.linked.excluded.entry(extension.into()).or_default().extend(tools.into_iter().map(Into::into));
        self
    }

    /// Provides a value that extensions fetch by its type, with `Context::resource`.
    pub fn resource<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.linked.resources.insert(TypeId::of::<T>(), Arc::new(value));
        self
    }

    /// Declares a feature that tools can name in `needs`.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.linked.features.push(name.into());
        self
    }

    /// Adds a provider of models.
    pub fn provider(self, provider: ProviderDefinition) -> Self {
        self.contribute(Contribution::new().item(provider))
    }

    /// Adds to every agent, after its extensions, whatever an extension could.
    pub fn contribute(mut self, contribution: Contribution) -> Self {
        self.linked.contributed.extend(helve::__private::parts(contribution));
        self
    }

    /// Who is asked about calls, unless a session or a call has its own.
    pub fn approver(mut self, approver: impl Approver) -> Self {
        self.approver = Some(Arc::new(approver));
        self
    }

    /// Where extensions' questions go, unless a session or a call has its own.
    pub fn ui(mut self, ui: impl UserInterface) -> Self {
        self.ui = Some(Arc::new(ui));
        self
    }

    /// Keeps sessions, approvals and grants here rather than in the agent's folder.
    /// All agents share it, unless given [their own](crate::AgentBuilder::store).
    pub fn store(mut self, store: Arc<dyn Store>) -> Self {
        self.store = Some(store);
        self
    }

    /// Gives a variable that is looked up before the environment, and that no child process inherits.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.linked.env.insert(name.into(), value.into());
        self
    }

    /// Like [`env`](Self::env), unless the variable has been given already.
    #[cfg(feature = "cli")]
    pub(crate) fn env_or_keep(mut self, name: &str, value: &str) -> Self {
        self.linked.env.entry(name.into()).or_insert_with(|| value.into());
        self
    }

    /// The program's version, for `--version` and MCP clients: `.version(env!("CARGO_PKG_VERSION"))`.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.linked.version = Some(version.into());
        self
    }

    /// Fails if a chosen extension isn't linked, or two have one name.
    pub fn build(mut self) -> Result<Host, Error> {
        let all = Declared::all();
        for choice in self.chosen.iter().flatten() {
            if let (Choice::Name(name), false) = (choice, all.iter().any(|declared| choice.picks(declared))) {
                let unknown =
                    text::unknown("extension", name, all.iter().filter(|it| !it.built_in).map(|it| &*it.name));
                let advice = "An extension is linked only if the program names its crate: add `use crate_name as _;`";
                return Err(ErrorKind::Configuration.because(format!("{unknown}\n{advice}")));
            }
        }
        let is_chosen =
            |declared: &Declared| self.chosen.as_ref().is_none_or(|chosen| chosen.iter().any(|it| it.picks(declared)));
        let (chosen, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|declared| declared.built_in || is_chosen(declared));
        self.linked.left_out = others.into_iter().map(|declared| declared.name).collect();
        self.linked.choose(chosen).map_err(|why| ErrorKind::Configuration.because(why))?;
        for name in self.linked.prefixes.keys().chain(self.linked.excluded.keys()) {
            self.linked.find(name).map_err(|why| ErrorKind::Configuration.because(why))?;
        }
        let Self { linked, approver, ui, store, .. } = self;
        Ok(Host(Arc::new(Inner { linked: Arc::new(linked), approver, ui, store, agents: Default::default() })))
    }
}
