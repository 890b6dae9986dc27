use std::any::{Any, TypeId};
use std::sync::Arc;

use helve::catalog::ProviderDefinition;
use helve::{Contribution, Extension, Identity};

use super::process::{Host, HostParts};
use crate::Error;
use crate::session::Identify;
use helve_core::agent::Linking;
use helve_core::pipeline::{Approver, Spawner, UserInterface};
use helve_core::store::Store;

/// Describes a [`Host`]. Once any extension is chosen, only the chosen ones are used.
///
/// What is given here holds for every agent of the process.
///
/// ```
/// use helve_runtime::{Answer, Host};
///
/// /// Looks after orders.
/// #[helve::extension]
/// struct Orders;
///
/// /// An extension gets it with `cx.resource::<Pool>()`.
/// struct Pool;
///
/// let host = Host::builder().extension::<Orders>().resource(Pool).approver(Answer::Defer).build()?;
/// # Ok::<(), helve_runtime::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct HostBuilder {
    linking: Linking,
    approver: Option<Arc<dyn Approver>>,
    ui: Option<Arc<dyn UserInterface>>,
    store: Option<Arc<dyn Store>>,
    identify: Identify,
}

impl Host {
    /// Starts with every linked extension.
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }
}

impl HostBuilder {
    pub(crate) fn without_package(mut self, package: String) -> Self {
        self.linking.leave_out_package(package);
        self
    }

    /// Chooses the extension of this type.
    pub fn extension<T: Extension>(mut self) -> Self {
        self.linking.choose_type(T::ID);
        self
    }

    /// Chooses the extension of this name.
    pub fn extension_named(mut self, extension: impl Into<String>) -> Self {
        self.linking.choose_name(extension.into());
        self
    }

    /// Chooses an extension, and has all agents use this instance instead of creating one each.
    pub fn instance<T: Extension>(mut self, instance: T) -> Self {
        self.linking.linked.instances.insert(T::ID, Arc::new(instance));
        self.extension::<T>()
    }

    /// Uses no extensions but those that are chosen, even if none is.
    pub fn no_extensions(mut self) -> Self {
        self.linking.choose_none();
        self
    }

    /// Puts this text, as it is, before the names of an extension's tools.
    pub fn prefix(mut self, extension: impl Into<String>, prefix: impl Into<String>) -> Self {
        self.linking.linked.prefixes.insert(extension.into(), prefix.into());
        self
    }

    /// Leaves out those of an extension's tools that match these patterns.
    pub fn exclude(mut self, extension: impl Into<String>, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.linking.linked.excluded.entry(extension.into()).or_default().extend(tools.into_iter().map(Into::into));
        self
    }

    /// Provides a value that extensions fetch by its type, with `Context::resource`.
    pub fn resource<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.linking.linked.resources.insert(TypeId::of::<T>(), Arc::new(value));
        self
    }

    /// Declares a feature that tools can name in `needs`.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.linking.linked.features.push(name.into());
        self
    }

    /// Adds a provider of models.
    pub fn provider(self, provider: ProviderDefinition) -> Self {
        self.contribute(Contribution::new().item(provider))
    }

    /// Adds to every agent, after its extensions, whatever an extension could.
    pub fn contribute(mut self, contribution: Contribution) -> Self {
        self.linking.linked.contributed.extend(helve::__private::parts(contribution));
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
    ///
    /// All agents share it, unless given [their own](crate::AgentBuilder::store). Each can then list and run the
    /// others' pending calls and use their grants, so give each a [`namespace`](crate::AgentBuilder::namespace).
    pub fn store(mut self, store: Arc<dyn Store>) -> Self {
        self.store = Some(store);
        self
    }

    /// Says who a participant is, for when Helve reopens their session by itself: to run an approved call, or for a
    /// delivery. Scopes and data are never stored, so without this such a session has none.
    ///
    /// If it fails, the approval stays pending and the delivery is refused.
    ///
    /// ```
    /// use helve::Identity;
    ///
    /// struct Tenant(String);
    ///
    /// let host = helve_runtime::Host::builder().identify(|participant| async move {
    ///     let (_, tenant) = participant.split_once('@').ok_or("no such user")?;
    ///     Ok(Identity::new(&participant).with_scopes(["orders:write"]).with_data(Tenant(tenant.into())))
    /// });
    /// ```
    pub fn identify<F>(mut self, look_up: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = helve::Result<Identity>> + Send + 'static,
    {
        self.identify = Identify(Some(Arc::new(move |participant| Box::pin(look_up(participant)))));
        self
    }

    /// Gives a variable that is looked up before the environment, and that no child process inherits.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.linking.linked.env.insert(name.into(), value.into());
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn linked_mut(&mut self) -> &mut helve_core::agent::Linked {
        &mut self.linking.linked
    }

    /// The program's version, for `--version` and MCP clients: `.version(env!("CARGO_PKG_VERSION"))`.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.linking.linked.version = Some(version.into());
        self
    }

    /// Fails if a chosen extension isn't linked, or two have one name.
    pub fn build(self) -> Result<Host, Error> {
        let Self { linking, approver, ui, store, identify } = self.resource(Spawner(crate::session::spawn));
        let linked = linking.finish()?;
        Ok(Host(Arc::new(HostParts {
            linked: Arc::new(linked),
            approver,
            ui,
            store,
            identify,
            agents: Default::default(),
        })))
    }
}
