use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use crate::__private::{ExtensionSpec, Shared};
use crate::{Error, Handle, Result};

/// A type that [`#[extension]`](crate::extension) declares. Only the macro implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not declared as an extension",
    note = "put `#[extension]` on the definition of `{Self}`"
)]
pub trait Extension: Any + Send + Sync {
    #[doc(hidden)]
    const SPEC: &'static ExtensionSpec;
    #[doc(hidden)]
    const ID: TypeId = TypeId::of::<Self>();
}

/// What an extension is created from: its typed settings, its folders and its agent.
///
/// A [`create`](crate::create) function takes it. Its two types are the schemas of the extension's configuration and of
/// its secrets, so the files are checked before the function runs, and the manual's tables and the console's form follow.
///
/// ```
/// use helve::prelude::*;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Config {
///     /// Whose weather it is.
///     city: String,
/// }
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Secrets {
///     api_key: Secret,
/// }
///
/// #[extension]
/// struct Weather {
///     city: String,
///     key: Secret,
/// }
///
/// #[extension]
/// impl Weather {
///     #[create]
///     fn new(cx: Context<Config, Secrets>) -> Self {
///         Self { city: cx.config().city.clone(), key: cx.secrets().api_key.clone() }
///     }
/// }
/// ```
pub struct Context<Config = (), Secrets = ()> {
    pub(crate) config: Arc<Config>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) handle: Handle,
}

impl<Config, Secrets> Context<Config, Secrets> {
    /// The settings: the type's defaults, then `capabilities.json`, then `config.json`.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The credentials, from `secrets.json` or the environment.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// A folder that lasts and that only this extension uses.
    pub fn private_dir(&self) -> &Path {
        self.handle.0.private_dir()
    }

    /// A folder that this extension writes and the agent's file tools can read.
    pub fn shared_dir(&self) -> &Path {
        self.handle.0.shared_dir()
    }

    /// Keeps the private folder for this process while the instance lives, or fails if another has it.
    pub fn lock_private_dir(&self) -> Result<()> {
        self.handle.0.lock_private_dir()
    }

    /// The error for [`create`](crate::create) to return when the operator hasn't set the extension up.
    ///
    /// The extension is then listed as off, with this advice, and isn't reported as a fault.
    pub fn not_set_up(&self, advice: impl std::fmt::Display) -> Error {
        self.handle.0.mark_not_set_up();
        Error::msg(advice)
    }

    /// The value of this type that the host provided, such as a database pool.
    pub fn resource<T: Any + Send + Sync>(&self) -> Result<Arc<T>> {
        let found = self.handle.0.resource(TypeId::of::<T>()).and_then(|value| value.downcast().ok());
        found.ok_or_else(|| {
            let name = std::any::type_name::<T>();
            format!("the host provides no `{name}`; add one with `Host::builder().resource(…)`").into()
        })
    }

    /// The handle for `deliver`, background tasks and the catalogs.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Follows the settings as they change. From then on a change no longer re-creates the instance.
    pub fn live_config(&self) -> Live<Config> {
        self.handle.0.follow_config(None);
        Live(self.handle(), PhantomData)
    }
}

// Without bounds, and without the settings, which may hold secrets.
impl<Config, Secrets> std::fmt::Debug for Context<Config, Secrets> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

impl<Config> std::fmt::Debug for Live<Config> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}

/// An extension's settings as they are now.
///
/// A change of settings usually makes a new instance. An extension that is costly to make keeps this instead.
///
/// ```
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Config {
///     threshold: f64,
/// }
///
/// # fn create(cx: helve::Context<Config>) {
/// let config = cx.live_config();
/// config.on_change(|config| println!("the threshold is now {}", config.threshold));
/// let latest = config.get().threshold;
/// # }
/// ```
pub struct Live<Config>(Handle, PhantomData<fn() -> Config>);

impl<Config> Clone for Live<Config> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<Config: Any + Send + Sync> Live<Config> {
    /// The latest valid settings.
    pub fn get(&self) -> Arc<Config> {
        typed(self.0.0.config())
    }

    /// Calls this after each valid change, typically to [`reload`](Handle::reload) the catalogs.
    pub fn on_change(&self, changed: impl Fn(&Config) + Send + Sync + 'static) {
        self.0.0.follow_config(Some(Arc::new(move |config| changed(&typed(config)))));
    }
}

pub(crate) fn typed<T: Any + Send + Sync>(value: Shared) -> Arc<T> {
    value.downcast().unwrap_or_else(|_| unreachable!("a descriptor names the type that it decodes"))
}
